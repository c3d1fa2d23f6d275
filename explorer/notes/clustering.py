"""What a method has to say about its answer."""

from explorer.language import N_, Nn_
from explorer.notes import Wording


class Clustering(Wording):
    VERBATIM = N_("{text}")  # from a project that saved its notes as sentences
    STOPPED_SHORT = Nn_(
        "Stopped after {count:,} iteration, at a gap of {gap:.1e}.",
        "Stopped after {count:,} iterations, at a gap of {gap:.1e}.",
    )
    OUTLIERS = N_("Outliers: {count:,}. Each is flagged and listed with a near cluster.")

    # Convex clustering
    FITTED_ON_SAMPLE = N_(
        "The weights π, the criterion and the gap are those of a sample of {rows:,} rows; every "
        'row has its cluster. "Certify on all rows" (--certify) fits them on all.'
    )
    SOUGHT_ON_SAMPLE = N_("The clusters' shapes were found in a sample of {rows:,} rows.")
    NO_STRUCTURE = N_(
        "The rows have no gaps between them and the columns are unrelated, so any division is "
        "arbitrary. Ask for a number of clusters if you need one all the same."
    )

    # Repeated bisection
    COUNT_SUGGESTED = N_(
        "The number of clusters, {count}, was suggested by the gains of the splits."
    )
    FEW_DIRECTIONS = Nn_(
        "{asked:,} clusters were asked for, but all rows point in {count:,} direction.",
        "{asked:,} clusters were asked for, but only {count:,} rows point in different directions.",
    )
    FEW_DISTINCT = Nn_(
        "{asked:,} clusters were asked for, but only {count:,} row is distinct.",
        "{asked:,} clusters were asked for, but only {count:,} rows are distinct.",
    )
    ZERO_ROWS = Nn_(
        "{count:,} row is all zeros, without a direction, and left unassigned.",
        "{count:,} rows are all zeros, without a direction, and left unassigned.",
    )

    # Second opinions
    FEWER_CLUSTERS = N_("The rows allow only {count:,} of the {asked:,} clusters asked for.")
    COUNT_BY_BIC = N_("The count was chosen by BIC, from up to {most} clusters.")
    COUNT_BY_SILHOUETTE = N_("The count was chosen by silhouette, from up to {most} clusters.")
    KMEANS_SAMPLED = N_("k-means chose its starting centres on a sample of {rows:,} rows.")
    MIXTURE_SAMPLED = N_("The mixture was fitted on a sample of {rows:,} rows.")
    MIXTURE_DIAGONAL = N_("With so many columns, the mixture ignores their correlations.")
    MIXTURE_UNSETTLED = N_("The mixture had not settled after 100 iterations.")
    MIXTURE_EMPTY = N_("The mixture left a cluster empty, so these are the clusters of k-means.")
    HDBSCAN_SIZE = N_("HDBSCAN looked for clusters of {rows} rows or more.")
    HDBSCAN_NONE = N_("It found no separate clusters, so all rows are shown as one.")
    HDBSCAN_NOISE = N_("It left {count:,} of the rows out as noise.")
