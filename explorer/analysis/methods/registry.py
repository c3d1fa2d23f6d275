"""The methods on offer, each with its settings. Importing this module loads none of them."""

from importlib import import_module
from typing import TYPE_CHECKING, Annotated, ClassVar, get_args

from explorer.errors import InputError
from explorer.language import N_, _
from explorer.specs import Amount, Count, Positive, Setting, Spec, Whole, numbers

if TYPE_CHECKING:
    from explorer.analysis.methods.base import Solver

Clusters = Annotated[
    Count | None,
    Setting(
        N_("Clusters"),
        N_("Exactly this many clusters."),
        flag="-k",
        excludes=("between", "min_gain"),
    ),
]
Between = Annotated[
    tuple[Count, Count] | None,
    Setting(
        N_("Clusters between"),
        N_("The least and the most clusters that may be chosen, such as 3-8."),
        automatic=N_("Any number"),
        metavar="LEAST-MOST",
        excludes=("k", "min_gain"),
    ),
]
Components = Annotated[
    Whole | None,
    Setting(
        N_("Components"),
        N_("Cluster on the leading principal components, which helps with many columns."),
        offers={0: N_("All columns"), **numbers(2, 3, 5, 10, 20, 50)},
        metavar="N|0|auto",
        resets=("s",),
    ),
]
Seed = Annotated[
    Whole,
    Setting(
        N_("Seed"),
        N_("One seed always gives one result."),
        offers=numbers(*range(10)),
        advanced=True,
    ),
]


class Method(Spec, frozen=True, tag_field="method", tag=str.lower):
    """`None` leaves a choice to the data."""

    title: ClassVar[str]
    about: ClassVar[str]
    module: ClassVar[str]  # beside this one; it defines `SOLVER`
    dial: ClassVar[str | None] = "k"  # the setting that the slider moves

    def __post_init__(self) -> None:
        super().__post_init__()
        least, most = getattr(self, "between", None) or (1, 1)
        if least > most:
            raise InputError(_("Give the least number of clusters first, as in 3-8."))

    @classmethod
    def key(cls) -> str:
        return str(cls.__struct_config__.tag)

    @classmethod
    def solver_type(cls) -> "type[Solver]":
        return import_module(f"{__package__}.{cls.module}").SOLVER


class Convex(Method, frozen=True):
    title = N_("Convex clustering")
    about = N_("Finds exemplar rows at a width s, and joins them into clusters of any shape.")
    module = "convex"
    dial = "s"

    s: Annotated[
        Positive | None,
        Setting(
            N_("Width s"),
            N_("The kernel width, in the units of the scaled columns."),
            flag="-s",
            metavar="WIDTH|auto",
            excludes=("min_gain",),
            resets=("k",),
        ),
    ] = None
    k: Clusters = None
    between: Between = None
    reduce: Components = None
    solver: Annotated[
        str,
        Setting(
            N_("Solver"),
            N_(
                "Both climb to the same optimum. EM (π ← π·g) is slow enough to watch, "
                "and takes up to 10,000 rows."
            ),
            choices={"newton": N_("Fast and certified"), "em": N_("Classic EM")},
        ),
    ] = "newton"
    refine: Annotated[
        bool,
        Setting(
            N_("Refine cluster shapes"),
            N_(
                "Joins the kernel's groups into clusters of any shape and spread. "
                "π, the criterion and the gap stay those of the convex problem."
            ),
        ),
    ] = True
    max_iter: Annotated[
        Count | None,
        Setting(
            N_("Iterations"),
            N_("The most iterations to run."),
            offers=numbers(10, 100, 1000, 10_000),
            advanced=True,
        ),
    ] = None
    tol: Annotated[
        Amount,
        Setting(
            N_("Stop at gap"),
            N_("The gap, log max g, bounds how far the log-likelihood is from its optimum."),
            offers={1e-3: "1e-3", 1e-6: "1e-6", 1e-8: "1e-8", 0: N_("Never")},
            metavar="GAP",
            advanced=True,
        ),
    ] = 1e-6
    certify: Annotated[
        bool,
        Setting(
            N_("Certify on all rows"),
            N_(
                "With an automatic s, a large table's weights are fitted on a sample. This fits "
                "and certifies them on all rows, which can take minutes. The clusters stay."
            ),
            advanced=True,
        ),
    ] = False


class Bisection(Method, frozen=True):
    title = N_("Repeated bisection")
    about = N_("Splits the cluster that gains most, again and again. Made for documents.")
    module = "bisection"

    k: Clusters = None
    between: Between = None
    criterion: Annotated[
        str | None,
        Setting(
            N_("Criterion"),
            N_(
                "What the splits optimise. Automatic is I2 = Σ‖D_r‖ for cosine, "
                "and I1 for distance."
            ),
            choices={
                "i2": N_("I2: similarity to the centroid"),
                "i1": N_("I1: similarity within clusters"),
                "e1": N_("E1: distance from the whole"),
                "g1": N_("G1: links between clusters"),
                "g1p": N_("G1′: links between clusters, by size"),
                "h1": N_("H1: I1 over E1"),
                "h2": N_("H2: I2 over E1"),
            },
        ),
    ] = None
    effort: Annotated[
        int,
        Setting(
            N_("Effort"),
            N_("More effort finds a slightly better criterion."),
            choices={1: N_("Quick"), 2: N_("Thorough"), 3: N_("Most thorough")},
        ),
    ] = 1
    metric: Annotated[
        str | None,
        Setting(
            N_("Measure"),
            N_("Automatic is cosine for documents, and Euclidean distance for tables."),
            choices={"cosine": N_("Cosine"), "euclidean": N_("Distance")},
            resets=("criterion",),
            advanced=True,
        ),
    ] = None
    min_gain: Annotated[
        Amount | None,
        Setting(
            N_("Least gain"),
            N_("Stop when the best split would improve the criterion by less than this."),
            offers=numbers(0.5, 1, 1.5, 2, 5, 10, 20, 50),
            automatic=N_("None"),
            metavar="GAIN",
            excludes=("k", "s", "between"),
            advanced=True,
        ),
    ] = None
    seed: Seed = 0


class SecondOpinion(Method, frozen=True):
    about = N_("A second opinion, from scikit-learn.")
    module = "rivals"

    reduce: Components = None
    seed: Seed = 0


class Counted(SecondOpinion, frozen=True):
    k: Clusters = None
    between: Between = None


class KMeans(Counted, frozen=True):
    title = N_("k-means")


class Gmm(Counted, frozen=True):
    title = N_("Gaussian mixture")


class Ward(Counted, frozen=True):
    title = N_("Ward")


class Hdbscan(SecondOpinion, frozen=True):
    title = N_("HDBSCAN")
    dial = None


AnyMethod = Convex | Bisection | KMeans | Gmm | Ward | Hdbscan
METHODS: dict[str, type[AnyMethod]] = {method.key(): method for method in get_args(AnyMethod)}


def default_method(of_terms: bool) -> str:
    return "bisection" if of_terms else "convex"
