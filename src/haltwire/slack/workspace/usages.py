"""The commands that run without asking, and every option that they may carry.

An option belongs here only if it starts no program, writes or discards nothing, follows no link,
takes no file names from a file, and lets the command end. Each is written as:

    -l          takes no value
    -n=         takes a value, attached or as the next word
    -f=PATH     takes a path, which must be inside the clone
    --color[=]  may have a value, but only attached
    -NUMBER     allows `-20` and the like
"""

PROGRAMS = {
    "cat": "-A -b -E -n -s -T -v --number --number-nonblank --show-all --squeeze-blank",
    "grep": """
        -a -b -c -E -F -G -H -h -I -i -L -l -n -o -P -q -r -s -v -w -x -Z -NUMBER
        -A= -B= -C= -m= -e= -f=PATH --regexp= --file=PATH
        --after-context= --before-context= --context= --max-count=
        --include= --exclude= --exclude-dir= --binary-files= --color[=]
        --count --extended-regexp --fixed-strings --perl-regexp --ignore-case --invert-match
        --files-with-matches --files-without-match --line-number --line-regexp --word-regexp
        --no-filename --with-filename --no-messages --only-matching --quiet --recursive
    """,
    "head": "-q -v -c= -n= -NUMBER --bytes= --lines= --quiet --verbose",
    "ls": """
        -1 -A -a -C -d -F -G -g -h -i -l -n -o -p -R -r -S -s -t -U -X -I=
        --all --almost-all --classify --directory --group-directories-first --human-readable
        --recursive --reverse --color[=] --ignore= --sort= --time-style=
    """,
    "pwd": "-L -P",
    "rg": """
        -a -c -F -H -I -i -l -N -n -o -P -q -S -s -U -u -v -w -x
        -A= -B= -C= -d= -g= -M= -m= -T= -t= -e= -f=PATH --regexp= --file=PATH
        --after-context= --before-context= --context= --color= --glob= --iglob= --sort=
        --max-columns= --max-count= --max-depth= --type= --type-not=
        --case-sensitive --column --count --count-matches --files --files-with-matches
        --files-without-match --fixed-strings --heading --hidden --ignore-case --invert-match
        --json --line-number --line-regexp --multiline --no-filename --no-heading --no-ignore
        --no-line-number --only-matching --smart-case --type-list --with-filename --word-regexp
    """,
    "tail": "-q -v -c= -n= -NUMBER --bytes= --lines= --quiet --verbose",
    "tree": "-a -d -F -f -h -i -J -n -p -s -I= -L= -P= --dirsfirst --gitignore --noreport --prune",
    "wc": "-c -L -l -m -w --bytes --chars --lines --max-line-length --words",
}

FIND = """
    ( ) ! , -a -and -o -or -not -true -false -depth -empty -executable -readable -writable
    -print -print0 -printf= -ls -prune -quit -xdev
    -maxdepth= -mindepth= -type= -size= -perm= -mmin= -mtime= -newer=PATH
    -name= -iname= -path= -ipath= -wholename= -regex= -iregex= -regextype=
"""

_DIFF = """
    -b -p -R -s -u -w -z -M[=] -U[=] -G= -S= --diff-filter= --color[=] --find-renames[=]
    --stat[=] --unified[=] --word-diff[=] --check --compact-summary --ignore-all-space
    --ignore-blank-lines --ignore-space-change --name-only --name-status --no-color --no-ext-diff
    --no-patch --no-renames --no-textconv --numstat --patch --raw --shortstat --summary
"""
_HISTORY = """
    -i -NUMBER -n= -L= --max-count= --skip= --author= --grep= --since= --until= --after= --before=
    --date= --format[=] --pretty[=] --decorate[=] --abbrev-commit --all --branches --first-parent
    --follow --graph --merges --no-decorate --no-merges --oneline --reverse --tags
"""

GIT_READING = {
    "blame": "-e -l -n -p -s -w -L= --date= --line-porcelain --porcelain --show-email",
    "branch": "-a -l -r -v --all --list --no-color --remotes --show-current --verbose --sort=",
    "diff": f"{_DIFF} --cached --staged --exit-code --merge-base --quiet",
    "log": _DIFF + _HISTORY,
    "ls-files": """
        -c -d -i -m -o -s -t -u -z --cached --deleted --directory --error-unmatch
        --exclude-standard --full-name --ignored --modified --others --stage --unmerged
    """,
    "rev-parse": """
        -q --abbrev-ref[=] --short[=] --is-inside-work-tree --is-shallow-repository --quiet
        --show-prefix --show-toplevel --symbolic-full-name --verify
    """,
    "show": _DIFF + _HISTORY,
    "status": "-b -s -v -z -u[=] --branch --long --short --ignored[=] --porcelain[=] "
    "--untracked-files[=]",
}

GIT_LOCAL = {
    "add": "-A -N -n -u -v --all --dry-run --intent-to-add --update --verbose",
    "commit": "-a -q -s -m= --message= --all --allow-empty --quiet --signoff",
    "switch": "-q -c= --create= --quiet",
}
