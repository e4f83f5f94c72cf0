package contract

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"
)

const (
	old     = "echo old > f; "
	becomes = `-old\n+new\n`
	isNew   = "grep -qx new f"
	copies  = "../minion/var/cache/salt/minion/natron/copies/base"
)

func TestWholeFiles(t *testing.T) {
	Check(t, []Row{
		{Function: "file.managed", Args: "name: $W/f, contents: new", Setup: old, Shows: becomes, Verify: isNew},
		{Function: "file.managed", Args: "name: $W/f, contents: hunter2, show_changes: False", Setup: old, Secret: "hunter2", Verify: "grep -q hunter2 f"},
		{Function: "file.managed", Args: "name: $W/f, contents: hunter2, show_changes: False, check_cmd: 'sh -c \"cat $0; false\"'", Setup: old, Secret: "hunter2", Fails: "check_cmd"},
		{Function: "file.managed", Args: "name: $W/f, contents: new, user: no-such-user", Setup: old, Fails: "no-such-user"},
		{Function: "file.managed", Args: "name: $W/f, contents: new, mode: 999", Setup: old, Fails: "octal"},
		{Function: "file.managed", Args: "name: $W/f, contents: new, user: nobody, group: 1", Setup: old + "chmod 4755 f", Root: true, Verify: "stat -c %U:%g:%a f | grep -x nobody:1:4755"},
		{Function: "file.managed", Args: "name: $W/f, contents: new", Setup: old + "setfacl -m u:1:r f; setfattr -n user.note -v kept f", Verify: "getfacl -n f | grep user:1:r; getfattr -d f | grep kept"},
		{Function: "file.managed", Args: "name: $W/home/f, contents: new", Root: true, Setup: old + "mkdir home; ln -s ../f home/f; chown -h nobody home home/f", Fails: "Refusing to follow"},
		{Function: "file.managed", Args: "name: $W/home/d/f, contents: new", Root: true, Setup: "mkdir home; ln -s .. home/d; chown -h nobody home home/d", Fails: "Refusing to follow"},
		{Function: "file.managed", Args: "name: $W/home/d/f, contents: new", Root: true, Setup: "mkdir -p home/own; ln -s own home/d; chown -hR nobody home", Verify: "test -f home/own/f"},
		{Function: "file.serialize", Args: "name: $W/f, dataset: {b: hunter2}, merge_if_exists: True, show_changes: False", Setup: "echo 'a: 1' > f", Secret: "hunter2", Verify: "grep 'a: 1' f"},
		{Function: "file.serialize", Args: "name: $W/f, dataset: {t: {b: 2}}, serializer: toml, merge_if_exists: True", Setup: `printf 'z = [1]\n[t]\na = "x"\n' > f`, Verify: `printf 'z = [ 1,]\n\n[t]\na = "x"\nb = 2\n\n' | cmp - f`},
		{Function: "file.serialize", Args: "name: $W/f, dataset: {b: 2}, serializer: json, merge_if_exists: True", Setup: old, Fails: "deserialize"},
		{Function: "file.decode", Args: "name: $W/f, encoded_data: bmV3Cg==", Setup: old, Verify: isNew},
		{Function: "file.copy", Args: "name: $W/f, source: $W/g, force: True", Setup: old + "echo new > g", Verify: isNew},
		{Function: "file.copy", Args: "name: $W/d, source: $W/d/inner, force: True", Setup: "mkdir -p d/inner", Fails: "would remove the source"},
		{Function: "file.rename", Args: "name: $W/f, source: $W/g, force: True", Setup: old + "echo new > g", Verify: isNew},
		{Function: "file.touch", Args: "name: $W/f", Always: true, Verify: "test -f f"},
		{Function: "file.serialize", Args: "name: $W/f, dataset: {b: 2}, merge_if_exists: True, encoding: latin-1", Setup: `printf 'a: \351' > f`, Verify: `printf 'a: \351\nb: 2\n' | cmp - f`},
		{Function: "file.exists", Args: "name: $W/f", Setup: old, Settled: true},
		{Function: "file.missing", Args: "name: $W/f", Settled: true},
		{Function: "file.not_cached", Args: "name: 'salt://f'", Setup: "mkdir -p " + copies + "; touch " + copies + "/f", Verify: "! test -e " + copies + "/f"},
	})
}

func TestFoldersAndLinks(t *testing.T) {
	const tree = "mkdir -p ../salt/t/sub; echo new > ../salt/t/f; echo new > ../salt/t/sub/g; "
	Check(t, []Row{
		{Function: "file.directory", Args: "name: $W/d, mode: 700, recurse: [mode], max_depth: 0", Setup: "mkdir -p d/e; touch d/e/f; chmod 644 d/e/f", Verify: "stat -c %a d/e/f | grep 644"},
		{Function: "file.directory", Args: "name: $W, clean: True, exclude_pat: '*.keep'", Setup: "mkdir d e; touch d/a.keep d/b e/c", Shows: "$W/d/b", Verify: "test -f d/a.keep; ! test -e e"},
		{Function: "file.directory", Args: "name: $W/f, backupname: $W/g", Setup: old, Verify: "test -d f -a -f g"},
		{Function: "file.recurse", Args: "name: $W, source: 'salt://t', clean: True", Setup: tree + old + "touch sub stray", Shows: becomes, Verify: "test -f sub/g; ! test -e stray"},
		{Function: "file.recurse", Args: "name: $W, source: 'salt://none', clean: True", Setup: old, Fails: "none of the specified sources"},
		{Function: "file.absent", Args: "name: $W/link/", Setup: "mkdir d; touch d/f; ln -s d link", Verify: "test -f d/f; ! test -L link"},
		{Function: "file.absent", Args: "name: $W/d/e/..", Setup: "mkdir -p d/e", Fails: "Refusing"},
		{Function: "file.symlink", Args: "name: $W/d, target: f, force: True", Setup: "mkdir -p d/e", Verify: "test -L d"},
		{Function: "file.hardlink", Args: "name: $W/f, target: $W/g, force: True", Setup: old + "echo new > g", Verify: "test f -ef g"},
		{Function: "file.mknod", Args: "name: $W/p, ntype: p", Verify: "test -p p"},
		{Function: "file.tidied", Args: "name: $W, age: 9, rmdirs: True, time_comparison: mtime", Setup: "mkdir d; touch d/young; touch -d 2001-01-01 f d", Shows: "$W/f", Verify: "test -f d/young"},
		{Function: "file.tidied", Args: "name: $W/d, matches: [f], followlinks: True", Setup: "mkdir d e; touch e/f e/g; ln -s ../e d/link; ln -s ../d e/loop", Shows: "$W/d/link/f", Verify: "test -f e/g -a ! -e e/f"},
		{
			Function: "file.retention_schedule", Args: "name: $W, retain: {first_of_day: all}, timezone: Asia/Tokyo", Verify: "test -f a -a -f b -a ! -e c",
			Setup: "touch -d '2001-01-01 14:00Z' a; touch -d '2001-01-01 16:00Z' b; touch -d '2001-01-02 01:00Z' c",
		},
		{Function: "file.pruned", Args: "name: $W, ignore_errors: True", Setup: old + "mkdir -p d/e", Verify: "! test -e d"},
		{Function: "file.retention_schedule", Args: "name: $W, retain: {most_recent: 1}", Setup: "touch -d 2001-01-01 a; touch b", Verify: "test -f b -a ! -e a"},
	})
}

func TestEdits(t *testing.T) {
	Check(t, []Row{
		{Function: "file.replace", Args: "name: $W/f, pattern: old, repl: new", Setup: old, Shows: becomes, Verify: "grep old f.bak"},
		{Function: "file.replace", Args: "name: $W/f, pattern: old, repl: hunter2, show_changes: False", Setup: old, Secret: "hunter2"},
		{Function: "file.replace", Args: "name: $W/f, pattern: '(', repl: new", Setup: old, Fails: "("},
		{Function: "file.replace", Args: "name: $W/f, pattern: old, repl: new", Setup: `printf 'caf\351 and more\r\nold\r\n' > f`, Verify: `printf 'caf\351 and more\r\nnew\r\n' | cmp - f`},
		{Function: "file.line", Args: "name: $W/f, mode: replace, match: old, content: new", Setup: old, Shows: becomes},
		{Function: "file.line", Args: "name: $W/f, mode: insert, location: end, content: new, create: True", Verify: isNew},
		{Function: "file.line", Args: "name: $W/f, mode: ensure, after: old, content: new", Setup: `printf '  old\r\n' > f`, Verify: `printf '  old\r\n  new\r\n' | cmp - f`},
		{Function: "file.line", Args: `name: $W/f, mode: insert, after: old, content: "a\nb"`, Setup: old, Verify: `printf 'old\na\nb\n' | cmp - f`},
		{Function: "file.blockreplace", Args: "name: $W/f, marker_start: '<', marker_end: '>', content: new", Setup: `printf '<\nold\n>\n' > f`, Shows: becomes},
		{Function: "file.blockreplace", Args: "name: $W/f, marker_start: old, content: new", Setup: old, Fails: "Unterminated"},
		{Function: "file.comment", Args: "name: $W/f, regex: ^old", Setup: old, Shows: "+#old"},
		{Function: "file.uncomment", Args: "name: $W/f, regex: new", Setup: "echo '#new' > f", Shows: "+new"},
		{Function: "file.keyvalue", Args: "name: $W/f, key: k, value: hunter2, append_if_not_found: True, show_changes: False", Setup: "printf a=1 > f", Secret: "hunter2", Verify: "grep -x k=hunter2 f"},
		{Function: "file.append", Args: "name: $W/f, text: 'a[1]', ignore_whitespace: False", Setup: old, Shows: "+a[1]"},
		{Function: "file.append", Args: "name: $W/f, text: new", Setup: old + "ln f g", Verify: "grep new g"},
		{Function: "file.append", Args: "name: $W/f, text: [{% for n in range(1, 31) %}{{ n }}, {% endfor %}]", Setup: "seq 20 > f", Verify: "seq 30 | cmp - f"},
		{Function: "file.prepend", Args: "name: $W/f, text: new", Setup: `printf '\357\273\277old\n' > f`, Verify: `printf '\357\273\277new\nold\n' | cmp - f`},
		{Function: "file.patch", Args: "name: $W/f, source: $W/p", Setup: old + "echo new | diff -u f - > p || true", Verify: isNew},
		{Function: "ini.options_present", Args: "name: $W/f, sections: {s: {k: new}}", Setup: `printf '[s]\nk=old\n' > f`, Shows: "'before': 'old', 'after': 'new'"},
		{Function: "ini.options_absent", Args: "name: $W/f, sections: {s: [k]}", Setup: `printf '[s]\nk=\n' > f`, Verify: "! grep k f"},
		{Function: "ini.sections_present", Args: "name: $W/f, sections: [s]", Verify: `grep -F '[s]' f`},
		{Function: "ini.sections_absent", Args: "name: $W/f, sections: [s]", Setup: "echo '[s]' > f", Verify: "! test -s f"},
	})
}

// storedRar returns the printf format of a RAR 4 archive that holds one file without compression.
func storedRar(name, content string) (format string) {
	block := func(fields ...any) (data []byte) {
		for _, field := range fields {
			data, _ = binary.Append(data, binary.LittleEndian, field)
		}
		return append(binary.LittleEndian.AppendUint16(nil, uint16(crc32.ChecksumIEEE(data))), data...)
	}
	size, unix := uint32(len(content)), byte(3)
	archive := slices.Concat([]byte("Rar!\x1a\x07\x00"), block(byte(0x73), uint16(0), uint16(13), [6]byte{}),
		block(byte(0x74), uint16(0x8000), uint16(32+len(name)), size, size, unix, crc32.ChecksumIEEE([]byte(content)), uint32(0x50210000),
			byte(20), byte('0'), uint16(len(name)), uint32(0o100750), []byte(name)), []byte(content))
	for _, b := range archive {
		format += fmt.Sprintf(`\%03o`, b)
	}
	return format
}

func TestArchives(t *testing.T) {
	const app = "mkdir -p b/app; echo new > b/app/f; "
	Check(t, []Row{
		{Function: "archive.extracted", Args: "name: $W/out, source: 'salt://a.tgz', keep_source: False", Setup: app + "tar -czf ../salt/a.tgz -C b app", Verify: "grep new out/app/f"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.tar, user: nobody", Root: true, Setup: app + "tar -cf a.tar -C b app", Verify: "stat -c %U out/app/f | grep nobody"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.tar", Setup: app + "tar -cPf a.tar --transform 's,^,../,' -C b app", Fails: "outside the directory"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.zip, password: sesame, options: -j, enforce_toplevel: False", Setup: app + "seq 999 > b/app/long; zip -qr -P sesame a.zip b", Verify: "grep new out/f; cmp out/long b/app/long"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.rar", Setup: "printf '" + storedRar(`app\f`, "new") + "' > a.rar", Verify: "grep new out/app/f; test -x out/app/f"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.tar, options: '--transform s,^app,..,'", Setup: app + "tar -cf a.tar -C b app", Fails: "outside the directory"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.zip, password: wrong", Setup: app + "zip -qr -P sesame a.zip b", Fails: "password"},
		{Function: "archive.extracted", Args: "name: $W/out, source: $W/a.tgz, clean_parent: True", Setup: app + "mkdir out; tar -cz -C b app | head -c 100 > a.tgz", Fails: "EOF"},
	})
}

func TestGit(t *testing.T) {
	const (
		commit   = "git -C up -c user.name=Ana -c user.email=ana@example.com commit -q --allow-empty -m next; "
		upstream = "git init -q -b main up; " + commit
		behind   = upstream + "git clone -q up out; " + commit
		args     = "name: $W/up, target: $W/out"
		current  = `test "$(git -C up rev-parse HEAD)" = "$(git -C out rev-parse HEAD)"`
	)
	Check(t, []Row{
		{Function: "git.latest", Args: args, Setup: behind, Shows: "revision", Verify: current},
		{Function: "git.latest", Args: args + ", rev: v1", Setup: behind + "git -C up tag v1", Shows: "v1", Verify: current},
		{Function: "git.latest", Args: args + ", rev: main, branch: work", Setup: behind, Verify: current + "; git -C out status -sb | grep -F work...origin/main"},
		{Function: "git.latest", Args: args + ", mirror: True", Setup: upstream + "git clone -q --mirror up out; " + commit, Verify: current},
		{Function: "git.latest", Args: args + ", force_clone: True", Setup: "mkdir out; touch out/precious", Fails: "remote refs"},
		{Function: "git.detached", Args: args + ", rev: main", Setup: behind, Shows: "HEAD", Verify: current},
		{Function: "git.cloned", Args: args + ", branch: other", Setup: upstream + "git -C up branch other; git clone -q up out", Shows: "other"},
		{Function: "git.present", Args: "name: $W/out", Verify: "test -f out/HEAD"},
		{Function: "git.config_set", Args: "name: a.b, multivar: [x, '-y'], repo: $W/up", Setup: upstream, Shows: "['x', '-y']"},
		{Function: "git.config_unset", Args: "name: 'a\\..*', repo: $W/up", Setup: upstream + "git -C up config a.b x", Shows: "a.b", Verify: "! git -C up config a.b"},
	})
}
