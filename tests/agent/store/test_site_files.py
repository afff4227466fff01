import pytest

from agent.store.site_files import mirror_folders, share_folder


@pytest.mark.parametrize("later", [{"a.tsv": "new", "c.tsv": "added"}, {}])
def test_a_worker_ends_up_with_the_folder_as_last_shared(any_store, tmp_path, later):
    worker = tmp_path / "worker"
    for number, files in enumerate([{"a.tsv": "old", "b.tsv": "withdrawn"}, later]):
        folder = tmp_path / str(number) / "vocabulary"
        folder.mkdir(parents=True)
        for name, text in files.items():
            (folder / name).write_text(text)
        share_folder(any_store, folder)
        mirror_folders(any_store, worker)
        assert {path.name: path.read_text() for path in (worker / "vocabulary").iterdir()} == files
