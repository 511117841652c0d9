"""MATLAB, HDF5 and NumPy files."""

import h5py
import numpy as np
import pytest
from scipy.io import savemat

import lynx
from lynx import LEADS
from lynx.datasets.code import read_row
from lynx.readers import MissingDetails, SeveralExams, find_exams
from tests.readers.making import FS, MV, assert_holds, code_tracing, counts, hdf5, refusal, zipped

SHORT, LONG = (counts(11, 400, seed=seed)[:, :samples] * 0.005 for seed, samples in ((1, 2934), (2, 4090)))
CODE_TEST = [0, 1, 2, 4, 5, 3, *range(6, 12)]
EMPTY = np.zeros((4096, 12), "f4")


@pytest.mark.parametrize("order", [range(12), CODE_TEST])
def test_the_data_decide_the_lead_order(tmp_path, order):
    faulty = SHORT * (np.arange(12) != 1)[:, None]
    path = hdf5(tmp_path, tracings=[code_tracing(mv, order) for mv in (faulty, SHORT, LONG)])
    assert_holds(lynx.read(path, record=0), faulty, 400)
    assert_holds(lynx.read(path, record="1"), SHORT, 400)
    assert_holds(read_row(path, 2), LONG[:, :4000], 400)


def test_an_order_that_nothing_confirms_is_asked_for(tmp_path):
    refusal(
        hdf5(tmp_path, tracings=[code_tracing(SHORT, range(11, -1, -1))]), "does not state its lead order"
    )


def test_exams_are_chosen_by_id_not_by_position(tmp_path):
    path = hdf5(
        tmp_path, tracings=[code_tracing(LONG), code_tracing(SHORT), EMPTY, EMPTY], exam_id=[907, 1, 55, 0]
    )
    sources = find_exams(path)
    assert [source.name for source in sources] == ["exams.hdf5#907", "exams.hdf5#1", "exams.hdf5#55"]
    assert_holds(lynx.read(path, record=1), SHORT, 400)
    assert sources[1].read().name == "exams.hdf5#1"
    assert not sources[2].read().signal.any()
    assert isinstance(refusal(path, 'record="907"'), SeveralExams)
    refusal(path, "no exam 0", record=0)

    archive = zipped(tmp_path / "part.zip", {"data/exams.hdf5": path})
    assert [source.name for source in find_exams(archive)] == [source.name for source in sources]
    assert_holds(lynx.read(archive, record=1), SHORT, 400)


def test_codes_unit_is_a_convention_that_the_user_may_replace(tmp_path):
    path = hdf5(tmp_path, tracings=[code_tracing(SHORT)])
    assert "publisher's" in lynx.read(path).notes[0]
    assert_holds(lynx.read(path, unit="mV"), 2 * SHORT, 400)


def test_another_shape_gets_none_of_codes_conventions(tmp_path):
    refusal(hdf5(tmp_path, tracings=[MV.T]), "sampling rate, unit or lead order")


@pytest.mark.parametrize("way", ["link", "soft link", "virtual", "external"])
def test_hdf5_cannot_reach_another_file(tmp_path, way):
    other, shape = str(hdf5(tmp_path, tracings=[code_tracing(SHORT)])), (1, 4096, 12)
    with h5py.File(tmp_path / "pointer.h5", "w") as file:
        if way == "link":
            file["tracings"] = h5py.ExternalLink(other, "tracings")
        elif way == "soft link":
            file["root"], file["tracings"] = h5py.ExternalLink(other, "/"), h5py.SoftLink("/root/tracings")
        elif way == "virtual":
            layout = h5py.VirtualLayout(shape, "f4")
            layout[:] = h5py.VirtualSource(other, "tracings", shape)
            file.create_virtual_dataset("tracings", layout)
        else:
            file.create_dataset("tracings", shape, "f4", external=[(other, 0, 4096 * 12 * 4)])
    refusal(tmp_path / "pointer.h5", "not stored in the file itself|holds nothing")


@pytest.mark.parametrize("shape", [(10**9, 4096, 12), (1, 10**10, 12)])
def test_hdf5_declarations_are_limited(tmp_path, shape):
    with h5py.File(tmp_path / "sparse.h5", "w") as file:
        file.create_dataset("tracings", shape, "f4", chunks=(1, 4096, 12))
    refusal(tmp_path / "sparse.h5", "over the limit")


@pytest.mark.parametrize(
    "array", [MV, MV.T, MV.T[None], MV.T[..., None], MV[None, None], np.asfortranarray(MV).astype(">f4")]
)
def test_npy_in_either_orientation(tmp_path, array):
    np.save(tmp_path / "exam.npy", array)
    refusal(tmp_path / "exam.npy", "sampling rate, unit or lead order")
    assert_holds(lynx.read(tmp_path / "exam.npy", fs=FS, unit="mV", leads="standard"))


STACK = np.array([MV / 2, MV, -MV])


@pytest.mark.parametrize(
    "stack", [STACK, STACK.mT[:, None], STACK[..., None], STACK.T, STACK.transpose(1, 2, 0)]
)
def test_a_stack_of_exams(tmp_path, stack):
    np.save(tmp_path / "stack.npy", stack)
    _, second, _ = find_exams(tmp_path)
    assert_holds(second.read(fs=FS, unit="mV", leads="standard"))


def flat(contents, group=""):
    for key, value in contents.items():
        yield from flat(value, f"{group}{key}/") if isinstance(value, dict) else [(group + key, value)]


def as_hdf5(path, contents):
    with h5py.File(path, "w") as file:
        file.update(dict(flat(contents)))


def as_matlab_73(path, contents):
    """Transposed, with text as 16-bit numbers and lists as references, after MATLAB's own header."""

    def put(name, value):
        if isinstance(value, list):
            file[name] = [put(f"#refs#/{name}{k}", word).ref for k, word in enumerate(value)]
        elif isinstance(value, str):
            file[name] = np.array([[ord(letter)] for letter in value], "u2")
            file[name].attrs["MATLAB_class"] = np.bytes_("char")
        else:
            file[name] = np.atleast_2d(value).T
        return file[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in flat(contents):
            put(name, value)
    with path.open("rb+") as file:
        file.write(b"MATLAB 7.3 MAT-file")


SAVERS = {
    "a.npz": lambda path, contents: np.savez(path, **dict(flat(contents))),
    "a.h5": as_hdf5,
    "a.mat": lambda path, contents: savemat(path, contents, do_compression=True),
    "b.mat": as_matlab_73,
}
STATED = {"Fs": FS, "units": "mV", "lead_names": list(LEADS)}
LAYOUTS = {
    "side by side": {"ecg": MV.T, "median": MV[:, :300], "t": np.arange(2500), **STATED},
    "a struct": {"ECG": {"data": MV, "sex": "Female", "age": 61, **STATED}},
    "a header": {"val": MV, "header": STATED | {"lead_names": ",".join(LEADS)}},
    "an array per lead": {"rest": dict(zip(LEADS, MV, strict=True)), "fs": FS, "unit": "mV"},
}


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_container_is_searched_alike(tmp_path, name, layout):
    SAVERS[name](tmp_path / name, LAYOUTS[layout])
    (source,) = find_exams(tmp_path)
    assert_holds(exam := source.read())
    assert (exam.name, exam.sex, exam.age_years) == (
        name,
        *(("F", 61) if layout == "a struct" else (None, None)),
    )


@pytest.mark.parametrize("name", SAVERS)
def test_each_of_several_arrays_is_an_exam_with_its_own_details(tmp_path, name):
    SAVERS[name](tmp_path / name, {"a": {"x": MV, **STATED}, "b": {"x": MV, "fs": 500}})
    first, second = find_exams(tmp_path)
    assert_holds(first.read())
    assert refusal(tmp_path / name, None, record=second.record).missing == ("unit", "leads")


def test_hdf5_attributes_are_details(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["ecg"] = MV * 1000
        file["ecg"].attrs.update(unit="µV", channels=np.array(LEADS, "S"))
        file.attrs["sampling rate"] = FS
    assert_holds(lynx.read(tmp_path / "a.h5"))


@pytest.mark.parametrize("version", "45")
def test_a_plain_matlab_array_is_asked_about(tmp_path, version):
    savemat(tmp_path / "a.mat", {"val": MV}, format=version)
    assert isinstance(refusal(tmp_path / "a.mat", None), MissingDetails)
    assert_holds(lynx.read(tmp_path / "a.mat", fs=FS, unit="mV", leads="standard"))


def test_counts_beside_a_gain_are_not_taken_for_the_unit(tmp_path):
    savemat(tmp_path / "a.mat", {"val": counts(), "gain": 200, **STATED})
    assert refusal(tmp_path / "a.mat", None).missing == ("unit",)


def test_code100s_traces_are_found_by_id_and_asked_about(tmp_path):
    path = hdf5(tmp_path, signal=[code_tracing(mv) / 2 for mv in (LONG, SHORT, LONG)], id_exam=[11, 12, 12])
    assert [source.record for source in find_exams(path)] == ["11", "12", "12.2"]
    assert refusal(path, None, record=12).missing == ("fs", "unit")
    assert_holds(lynx.read(path, record=12, fs=400, unit="mV"), SHORT, 400)


@pytest.mark.parametrize(
    ("array", "says"),
    [(np.array([{}], object), "pickled"), (MV[0], "leads by samples"), (MV.astype(str), "numbers")],
)
@pytest.mark.parametrize(("save", "name"), [(np.save, "exam.npy"), (np.savez, "exam.npz")])
def test_arrays_that_are_no_ecg(tmp_path, save, name, array, says):
    save(tmp_path / name, array)
    refusal(tmp_path / name, says if save is np.save or says == "pickled" else None)


def test_pickled_details_do_not_hide_the_samples(tmp_path):
    np.savez(tmp_path / "a.npz", ecg=MV, about={"site": 1}, channels=12, **STATED)
    assert_holds(lynx.read(tmp_path / "a.npz"))
