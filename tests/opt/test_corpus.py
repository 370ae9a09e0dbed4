"""The optimizer on real modules. The scripts run the same checks on all of them; these take a sample."""

import os
import pickle
import random
import re
import warnings

import pytest

import spirula
from spirula.errors import InternalError
from spirula.spirv.binary import decode_words, encode_words
from spirula.spirv.disassemble import disassemble
from tests import corpus
from tests.opt.shaders import count
from tests.pass_checks import FLAGS, faults, peer_result, random_sequence, unmet_postconditions
from tests.spirv.damage import damaged

STEP = int(os.environ.get("SPIRULA_CORPUS_STEP", "40"))


@pytest.mark.parametrize("folder", corpus.FOLDERS)
def test_recipes_give_valid_modules(folder):
    for sample in corpus.samples(folder, every=max(STEP // 10, 1)):
        for flag in ("-O", "-Os"):
            with warnings.catch_warnings(action="error"):
                result = spirula.optimize(sample.data, flag)
            assert result != sample.data
            assert not corpus.validation_errors(result, sample.environment), f"{sample} {flag}"


@pytest.mark.parametrize("folder", corpus.FOLDERS)
def test_each_flag_alone(folder):
    for sample in corpus.samples(folder, every=2 * STEP):
        assert not faults(sample, [[flag] for flag in FLAGS], is_verifying=False)


@pytest.mark.parametrize("folder", ["asm", "glsl", "ggml"])
def test_we_meet_each_postcondition_that_spirv_opt_meets(folder):
    for sample in corpus.samples(folder, every=2 * STEP + 1):
        assert not unmet_postconditions(sample)


def test_random_sequences_keep_behaviour():
    for seed, sample in enumerate(corpus.samples("asm", "glsl", "reports", every=STEP // 2 + 1)):
        assert not faults(sample, [random_sequence(seed)])


def test_no_call_or_loop_is_left_that_spirv_opt_removes():
    for sample in corpus.samples("ggml", every=STEP // 2 + 1):
        ours, theirs = spirula.optimize(sample.data, "-O"), peer_result(sample.data, ["-O"])
        assert all(count(name, ours) <= count(name, theirs) for name in ("OpLoopMerge", "OpFunctionCall")), sample


def test_byte_order_and_repeated_runs_make_no_difference():
    for sample in corpus.samples("ggml", "glsl_debug", every=2 * STEP):
        result = spirula.optimize(sample.data, "-O")
        swapped = spirula.optimize(encode_words(decode_words(sample.data)[0], True), "-O")
        assert decode_words(swapped) == (decode_words(result)[0], True)


def specialized(specializer, values):
    try:
        return specializer.specialize(values)
    except spirula.Error as error:
        assert not isinstance(error, InternalError)
        return str(error)


def test_a_specialization_leaves_no_trace_on_the_next():
    results = set()
    for sample in corpus.samples("ggml", "asm", "glsl", "glsl_debug", every=max(STEP // 4, 1)):
        ids, choose = re.findall(r"SpecId (\d+)", disassemble(sample.data)), random.Random(0)
        used = spirula.Specializer(sample.data)
        for _ in range(3 if ids else 0):
            chosen = choose.sample(ids, choose.choice([len(ids), choose.randint(0, len(ids))]))
            values = {key: choose.choice([0, 1, 1, 1, 2, 4]) for key in chosen}
            result = specialized(used, values)
            assert result == specialized(pickle.loads(pickle.dumps(used)), values), f"{sample} {values}"
            results.add(result)
    assert sum(isinstance(result, bytes) for result in results) > 15


def test_damage_gets_a_message():
    samples, refused = corpus.samples("asm", "glsl_debug", every=STEP), 0
    for seed in range(600):
        try:
            with warnings.catch_warnings(action="ignore"):
                spirula.optimize(damaged(samples[seed % len(samples)].data, seed), "-O")
        except spirula.Error as error:
            assert not isinstance(error, InternalError), seed
            refused += 1
    assert refused > 400


def test_every_cut_is_refused():
    data = corpus.samples("reports")[0].data
    for length in range(0, len(data), 4):
        with pytest.raises(spirula.Error):
            spirula.optimize(data[:length], "-O")
