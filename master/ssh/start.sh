# Starts the remote end, and first takes it from standard input if the host lacks it.
# The lines are joined into one for the login shell's sake, so each ends as if the next followed it.
# No exclamation marks or backslashes: csh and fish read them even within quotes.
mark=$1; parent=${2:-/var/tmp}; wipe=$3;
say() { echo; echo "$mark $*"; };
refuse() { echo "$*; choose another thin_dir" >&2; exit 1; };
echo "$mark begin" >&2;
say host "$(uname -sm)";
read -r sum size again || exit 1;
case $parent in "~"|"~/"*) parent=$HOME${parent#?};; /*) ;; *) parent=$PWD/$parent;; esac;
name=.natron-$(id -u);
[ -d "$parent/$name" ] || (umask 022; mkdir -p "$parent" && mkdir -p -m 700 "$parent/$name") || exit 1;
# Checking the folder from within leaves no moment in which to swap it.
cd -P "$parent/$name" || exit 1;
export OLDPWD;
case $PWD in */"$name") ;; *) refuse "$parent/$name is a link";; esac;
[ -O . ] || refuse "$PWD belongs to another user";
case $(ls -ldn .) in d????-??-?*) ;; *) refuse "other users can write to $PWD";; esac;
upload=natron-upload.$$;
tidy() {
  [ -e "$upload" ] && rm -f "$upload";
  [ -n "$wipe" ] && rm -rf "$PWD" && { [ -z "$1" ] || rmdir "$parent" 2>/dev/null; say wiped; };
};
given=$2;
trap 'tidy "$given"' EXIT;
trap 'exit 1' HUP PIPE TERM;
if [ -z "$again" ] && [ -x "natron-$sum" ]; then
  say kept;
  "./natron-$sum" ssh-guest "$mark";
else
  say send;
  head -c "$size" > "$upload" && chmod 700 "$upload" || refuse "$PWD cannot take $size bytes";
  say sent;
  "./$upload" ssh-guest "$mark" "$sum";
fi;
exit
