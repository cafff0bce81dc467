import pytest

from haltwire.slack.workspace import Kind, Repository, WorkspaceError
from haltwire.slack.workspace.classifier import classify
from tests.support.workspaces import URL


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree").resolve()
    (tree / "src").mkdir()
    (tree / "out").symlink_to(tree.parent)
    (tree / "loop").symlink_to("loop")
    (tree / "in").symlink_to("src")

    def judge(command, directory=".", sandboxed=True, **settings):
        repository = Repository(url=URL, **settings)
        return classify(command, directory, tree, repository, sandboxed=sandboxed)

    return judge


READS = r"""
    cat README.md
    cat in/app.py src/../README.md
    cat -- -odd-name
    find . -name '*.py' -not -path './build/*' -mtime -1
    find src \( -name -exec -o -name ../x \) -print
    grep -rn total src
    grep -rniE -A3 --include=*.py '/api/../v1' .
    grep -e -R -e /etc src
    head -n 5 README.md
    head -20 README.md
    ls
    ls -la src
    pwd
    rg -n --glob '*.py' ../pattern
    rg --files src
    tail -n +2 README.md
    tree -a -L 2 src
    wc -l README.md
    git blame -L 1,5 README.md
    git diff --stat -U1 main...HEAD -- src
    git log --oneline -5 HEAD~3..HEAD
    git log -n 3 --format=%h --grep ../x
    git ls-files
    git rev-parse --abbrev-ref HEAD
    git show HEAD:src/app.py
    git status -sb
    git branch
    git branch -avv
    git branch --list 'agent/*'
"""

LOCAL_GIT = """
    git add -A
    git add src/app.py
    git commit -m 'Handle ../ and /etc/hosts in paths'
    git commit -m /api -m '- a list'
    git commit -qam ..
    git commit --message=../x
    git branch agent/new
    git switch main
    git switch -c agent/new
"""

UNKNOWN = """
    pytest -q
    make
    npm install
    python -c pass
    sh -c ls
    rm x
    ./ls
    /bin/ls
    CI=1 ls
    git
    git checkout main
    git reset --hard
    git stash
    git commit
    git commit -m
    git switch -qf b
    git switch --disc b
    git branch -qD b
    git branch -v b
    ls --al
    ls --all=yes
    head -n
"""

STARTS_A_PROGRAM = r"""
    find . -exec ls {} \;
    find . -execdir ls {} +
    find . -ok ls {} \;
    rg --pre cat x
    rg --hostname-bin=x y
    rg -z x
    rg -nz x
    git diff --ext-diff
    git show --textconv
    git log --show-signature
    git log --format=%G?
    git log --grep --ext-diff
    git commit -S -m x
    git -c a=b status
    git -C src status
    git --git-dir=src status
"""

WRITES_OR_DISCARDS = """
    find . -delete
    find . -fprint f
    find . -fls f
    tree -o f
    tree -ao f
    tree -Io x f
    git diff --output f
    git diff --output=f
    git commit --amend -m x
    git branch -d b
    git branch -D b
    git branch -M b
    git branch -C b
    git branch -f b
    git switch -C b
    git add -f x
"""

WANDERS_OR_NEVER_ENDS = """
    wc --files0-from f
    find -files0-from f
    git add --pathspec-from-file f
    git diff --no-index a b
    grep -R x .
    find -L .
    rg -L x
    tail -f README.md
    tail -5f README.md
    tail +5f README.md
"""

LEAVES_THE_CLONE = r"""
    cat /srv/notes
    cat C:/notes
    cat 'C:\notes'
    cat ../x
    cat '..\x'
    cat src/../../x
    cat -- ../x
    cat out/x
    ls out
    grep --file=../x README.md
    grep -f ../x README.md
    grep -nf../x README.md
    grep -e x ../y
    grep ../y -e x
    grep x ../y
    rg --files ..
    find ..
    find . -newer ../x
    git diff ../a ../b
    git add ../x
    git commit -m x ../y
"""


@pytest.mark.parametrize("command", lines(READS))
def test_reading_the_clone_does_not_ask(judge, command):
    assert judge(command).kind is Kind.READ


@pytest.mark.parametrize("command", lines(LOCAL_GIT))
def test_a_local_git_step_does_not_ask(judge, command):
    assert judge(command).kind is Kind.LOCAL_GIT


@pytest.mark.parametrize(
    "group", [UNKNOWN, STARTS_A_PROGRAM, WRITES_OR_DISCARDS, WANDERS_OR_NEVER_ENDS], ids=range(4)
)
def test_whatever_the_lists_do_not_cover_asks(judge, group):
    assert [command for command in lines(group) if not judge(command).needs_approval] == []


@pytest.mark.parametrize("command", lines(LEAVES_THE_CLONE))
def test_a_path_outside_the_clone_asks(judge, command):
    judged = judge(command)
    assert judged.needs_approval
    assert "outside the clone" in judged.reason


def test_paths_are_taken_from_the_commands_directory(judge):
    assert judge("cat ../README.md", "src").kind is Kind.READ
    assert judge("cat ../../README.md", "src").needs_approval
    assert judge("ls", "in/").directory == "src"


@pytest.mark.parametrize("directory", ["..", "/", "out", "missing", "loop/../out"])
def test_the_directory_must_be_a_folder_in_the_clone(judge, directory):
    with pytest.raises(WorkspaceError, match="clone"):
        judge("ls", directory)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "no program"),
        (" \n", "no program"),
        ("''", "no program"),
        ("A=1", "no program"),
        ("cat 'unclosed", "No closing quotation"),
        ("cat x\\", "No escaped character"),
        ("cat a\0b", "NUL"),
        pytest.param("ls " + "x" * 8000, "8,000", id="long"),
        ("git push", "open_pull_request"),
        ("git -c a=b -C . push --force", "open_pull_request"),
        ("A=1 /usr/bin/git push", "open_pull_request"),
    ],
)
def test_some_commands_are_never_run(judge, command, cause):
    with pytest.raises(WorkspaceError, match=cause):
        judge(command)


@pytest.mark.parametrize(
    "command", ["npm publish", "CI=1 /bin/npm --silent publish", "cat src/key.pem", "sudo"]
)
def test_a_deny_rule_outranks_the_lists_and_any_approval(judge, command):
    with pytest.raises(WorkspaceError, match="operator's rule"):
        judge(command, deny=("npm publish", "cat *.pem", "sudo"), preapproved=("npm *",))


def test_a_preapproved_command_must_match_word_for_word(judge):
    rules = {"preapproved": ("make test", "pytest *"), "deny": ("make deploy",)}
    for command in ("make  'test'", "pytest", "pytest -q tests"):
        assert judge(command, **rules).kind is Kind.PREAPPROVED
    for command in ("make", "make test install", "A=1 make test", "./pytest", "pytest2"):
        assert judge(command, **rules).needs_approval


def test_without_a_sandbox_every_command_asks_and_says_why(judge):
    for command in ("ls", "git add -A", "make"):
        judged = judge(command, sandboxed=False, preapproved=("make",))
        assert judged.needs_approval
        assert not judged.sandboxed
        assert "no sandbox" in judged.reason


def test_a_shell_operator_is_plain_text_and_the_model_is_told(judge):
    judged = judge("cat a | wc $(id)")
    assert judged.argv == ("cat", "a", "|", "wc", "$(id)")
    assert judged.text == "cat a '|' wc '$(id)'"
    assert "no shell" in judged.note
    assert judge(r"""grep -E 'a|b' "c;\"d" e\&f""").note == ""
