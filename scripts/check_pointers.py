"""Takes every shader of the corpus through qptr's lower, analyze and lift: it must stay valid, and do the same.

python -m scripts.check_pointers [FOLDER...]
"""

import sys
from collections import Counter

import spirula
from spirula.run.verify import verify
from tests.corpus import samples, validation_errors


def outcome(sample):
    try:
        result = spirula.optimize(sample.data, "--legalize-pointers")
    except spirula.Error as error:
        return "refused", str(error)
    if problem := validation_errors(result, sample.environment):
        return "invalid", problem
    verdict = verify(sample.data, result)
    return verdict.outcome, verdict.details


def main(folders):
    counts = Counter()
    for sample in samples(*folders or ("ggml", "asm", "glsl", "glsl_debug", "reports")):
        kind, details = outcome(sample)
        counts[kind] += 1
        if kind != "same":
            print(f"{sample}: {kind}: {details[:300]}", flush=True)
    print(dict(counts))
    return bool(counts.keys() - {"same", "unchecked"})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
