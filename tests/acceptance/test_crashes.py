import multiprocessing
import signal

import pytest

from services.integrity import verify
from tests.support.installation import git, write
from tests.support.killed_build import build_until
from tests.support.random_companies import Company


def run(bible, paths, fatal_step, steps):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["tests.support.killed_build"])
    process = context.Process(target=build_until, args=(bible.settings, paths, fatal_step, steps))
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.parametrize("first_build", [True, False])
@pytest.mark.long
def test_a_killed_build_and_another_give_the_pages_of_one_whole_build(install, tmp_path, first_build, request):
    paths, steps = [tmp_path / "open", tmp_path / "slack"], tmp_path / "steps"

    def prepared():
        bible, company = install(), Company(tmp_path, seed=1, size=14)
        if not first_build:
            company.save()
            bible.build(*paths)
            for _ in range(8):
                company.change()
        company.save()
        return bible

    whole = prepared()
    assert run(whole, paths, None, steps) == 0
    kinds, count = steps.read_text(), request.config.getoption("seeds")
    for kind in "sg":
        positions = [at for at, other in enumerate(kinds) if other == kind]
        for fatal_step in sorted({positions[(2 * n + 1) * len(positions) // (2 * count)] for n in range(count)}):
            bible = prepared()
            assert run(bible, paths, fatal_step, steps) == -signal.SIGKILL
            bible.build(*paths)
            assert bible.files(log=False) == whole.files(log=False), fatal_step
            assert len(bible.commits()) == len(whole.commits())
            assert git(bible.settings.wiki("company"), "status", "--porcelain") == ""
            assert verify(bible.store).damage == []
            assert bible.status().backlog == whole.status().backlog


def test_locks_left_by_a_killed_git_do_not_block_the_next_build(bible, tmp_path):
    folder = write(tmp_path / "docs", {"leave.md": "# Leave\n\nStaff get 20 days of leave."})
    bible.build(folder)
    repo = bible.settings.wiki("company")
    write(repo, {".git/bible-checkout": "", ".git/index.lock": "", ".git/refs/heads/main.lock": "", "index.md": "ha"})
    write(folder, {"leave.md": "# Leave\n\nStaff get 25 days of leave."})
    bible.build()
    assert "25 days" in bible.page("leave")
    assert git(repo, "status", "--porcelain") == git(repo, "branch", "--list", "hand-edits/*") == ""
