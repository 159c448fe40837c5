"""The colours and symbols of every page and figure."""

# Okabe and Ito's colours, then Paul Tol's: both sets are made for colour-blind readers.
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#332288",
    "#f0e442",
    "#882255",
    "#000000",
    "#999933",
    "#aa4499",
    "#117733",
    "#ffaabb",
    "#663333",
    "#44bb99",
    "#cc3311",
    "#bbcc33",
)
# Beyond so many, colours alone are hard to tell apart, and symbols join them.
CLEAR_COLOURS = 10
SYMBOLS = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "x",
    "star",
    "pentagon",
    "triangle-left",
    "triangle-right",
    "hourglass",
    "bowtie",
    "diamond-tall",
    "diamond-wide",
    "star-square",
    "hexagram",
    "star-triangle-up",
)
# Viridis at equal steps. Its lightness rises throughout, so it also prints in grey.
GRADIENT = (
    "#440154",
    "#472d7b",
    "#3b528b",
    "#2c728e",
    "#21918c",
    "#28ae80",
    "#5ec962",
    "#addc30",
    "#fde725",
)

GREY, INK = "#b4b4b4", "#1c2430"
OTHER_COLOUR, OTHER_SYMBOL = "#e3d3b4", "hexagon"
BLANK_COLOUR, BLANK_SYMBOL = GREY, "circle-open"
FEATURE_COLOUR, METADATA_COLOUR, FLAG_COLOUR = "#2b3440", "#a3195b", "#d55e00"
PATH_COLOUR = "#6b7683"
