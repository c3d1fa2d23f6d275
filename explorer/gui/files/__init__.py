"""Opening, saving and exporting, as the window does them."""
