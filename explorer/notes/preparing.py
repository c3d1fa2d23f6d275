"""What was done to rows and columns before clustering."""

from explorer.language import N_, Nn_
from explorer.notes import Wording


class Preparing(Wording):
    VERBATIM = N_("{text}")  # from a project that saved its notes as sentences

    # Why a row has no cluster
    NOT_CHOSEN = N_("not among the chosen rows")
    TOO_LONG = N_("more cells than there are columns")
    NO_TERMS = N_("no terms to cluster on")
    NO_VALUES = N_("no value in any feature")
    NO_VALUE = N_("no value in {column}")
    FEW_VALUES = N_("values in under a third of the features")
    UNUSED_ROW = N_("mostly empty, and zero elsewhere")
    ALL_ZERO = N_("all its values are zero")
    NOISE = N_("noise: too far from any cluster")

    LEFT_OUT_EMPTY = Nn_(
        "Left out {count:,} row with no terms to cluster on.",
        "Left out {count:,} rows with no terms to cluster on.",
    )
    LEFT_OUT_INCOMPLETE = Nn_(
        "Left out {count:,} row with missing cells in {columns:names}.",
        "Left out {count:,} rows with missing cells in {columns:names}.",
    )
    FILLED = Nn_(
        "Filled {count:,} missing cell in {columns:names} with the column's median or commonest "
        "category.",
        "Filled {count:,} missing cells in {columns:names} with the column's median or commonest "
        "category.",
    )
    ESTIMATED = Nn_(
        "Estimated {count:,} missing cell in {columns:names}. Its row is clustered, and marked.",
        "Estimated {count:,} missing cells in {columns:names}. Their rows are clustered, and "
        "marked.",
    )
    CLIPPED = Nn_(
        "Clipped {count:,} far cell to the edge of its column: {cells:list12}.",
        "Clipped {count:,} far cells to the edges of their columns: {cells:list12}.",
    )
    COLUMN_AND_ROW = N_("{column:quoted} (row {row:,})")
    COLUMN_AND_CELLS = Nn_("{column:quoted} ({count:,} cell)", "{column:quoted} ({count:,} cells)")
    FAR_VALUES = N_("Far values in {columns:names} are clustered, but do not set the scale.")
    LEFT_OUT_COLUMNS = Nn_(
        "Not used as a feature ({reason}): {columns:names100}.",
        "Not used as features ({reason}): {columns:names100}.",
    )
    NOT_USED = N_("Not used as features: {columns:list6}.")  # in saved projects
    UNCHOSEN = N_("not chosen")
    COLUMN_AND_REASON = N_("{column:quoted} ({reason})")
    COLUMN_NOT_CHOSEN = N_("{column:quoted} (not chosen)")
