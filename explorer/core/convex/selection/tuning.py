"""The tuned constants of the rule that turns exemplars into clusters, and what each buys."""

# In up to this many directions valleys can be trusted, and any width is quick to certify.
NARROW = 3

# The sample
NARROW_ROWS, WIDE_ROWS = 5000, 2000  # in which parts and valleys are sought
LARGER_ROWS = 20_000  # which place the borders
AXES = 24  # shapes are fitted in at most this many directions
NEIGHBOURS = 12  # parts touch if a row of one is among these nearest to a row of the other
ISOLATED = 4  # a row this many times farther from its neighbours than they are shapes nothing
BLUR = 0.5  # of a column's step: the least at which two neighbouring steps show no valley

# Parts
FEWEST_ROWS = 8
MERGE_PENALTY = 1.0  # per column, times log n: what two ellipsoids must gain over one
OWN_SCATTER = 0.5  # 1 cuts a cluster's core from its tails; 0 merges thin curves into blobs
SCATTER_PRICE = 2.0  # per number; BIC's would merge small clusters that are far apart
EM_STEPS = 1  # more let one shape swallow the tails of the others

# Valleys. A depth is a share of the density beside the valley.
DENSER_SIDE = 0.25  # the weight of the denser side in that density; a moon's tip is thin
DOUBT = 0.75  # deviations of the counts that are taken off a depth
DEEP = 0.5  # a valley this deep, even so, always parts two clusters
UNEVEN = 0.5  # the log density by which a cluster may thin out before that counts as a valley
CLEAR, FAINT = 2.0, 0.5  # the root of the rows beside a valley, less the root of those in it
BUMPY = 0.55  # if this share of the borders are clear valleys, the faint ones are real too

# Segments
RELATED = 0.2  # the least correlation that makes a division useful
RIDGE = 0.1  # draws the covariance that segments share toward a ball
TIED_STEPS = 10
PURE = 0.9  # planes that keep this share of the rows on their side of the valleys need no valleys
GROUPED = 0.4  # nats a row that such a mixture must gain before it moves the borders

# The count
HANDFUL = 12  # more clusters than this are shown only if they are all distinct
SEGMENTS = 8  # the most that are suggested
GIANT = 0.9  # one cluster with more of the rows is no answer yet
SPECK = 0.1  # of an equal share
SCRAPS = 0.33  # many clusters are a few and their scraps if the median has this of the mean size
RAGGED = 0.6  # with fewer clusters than this for each part, they are stretches of a shape
BROAD = 2.5  # broad groups lie this many times as far apart as the fine ones inside them
PARTS_NEARLY = 0.8  # the parts are the segments if their silhouette is this near the best
THIN = 1.6  # a given s that is this many times narrower than every part begins to cut them up

# Wide tables
WIDE = 12  # columns; more are reduced
FEWEST_COMPONENTS, MOST_COMPONENTS = 6, 12
WIDE_STEPS = 4  # Newton steps at each width that is tried: later ones hardly move the groups
