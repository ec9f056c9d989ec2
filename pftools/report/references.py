"""The works that methods texts cite, by the citation that stands in the text."""

REFERENCES = {
    "Benjamini and Hochberg, 1995": (
        "Benjamini, Y., and Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society, "
        "Series B, 57(1), 289–300."
    ),
    "Dupré la Tour et al., 2022": (
        "Dupré la Tour, T., Eickenberg, M., Nunez-Elizalde, A. O., and Gallant, J. L. (2022). "
        "Feature-space selection with banded ridge regression. NeuroImage, 119728."
    ),
    "Hasson et al., 2004": (
        "Hasson, U., Nir, Y., Levy, I., Fuhrmann, G., and Malach, R. (2004). Intersubject "
        "synchronization of cortical activity during natural vision. Science, 303(5664), 1634–1640."
    ),
    "Nichols and Hayasaka, 2003": (
        "Nichols, T., and Hayasaka, S. (2003). Controlling the familywise error rate in functional "
        "neuroimaging: a comparative review. Statistical Methods in Medical Research, 12(5), "
        "419–446."
    ),
    "Phipson and Smyth, 2010": (
        "Phipson, B., and Smyth, G. K. (2010). Permutation p-values should never be zero: "
        "calculating exact p-values when permutations are randomly drawn. Statistical Applications "
        "in Genetics and Molecular Biology, 9(1)."
    ),
    "Tikochinski et al.": (
        "Tikochinski, R., Goldstein, A., Yeshurun, Y., Hasson, U., and Reichart, R. Fine-tuning of "
        "deep language models as a computational framework of modeling listeners' perspective "
        "during language comprehension."
    ),
}
