"""Files in and out, and the features made from them."""
