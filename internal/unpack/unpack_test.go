package unpack

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"testing"

	"natron/internal/job"
)

func TestLinksDoNotLeadOutside(t *testing.T) {
	for name, headers := range map[string][]tar.Header{
		"through a folder link": {{Name: "l", Typeflag: tar.TypeSymlink, Linkname: ".."}, {Name: "l/outside"}},
		"onto a file link":      {{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "../outside"}, {Name: "l"}},
		"by a hard link":        {{Name: "l", Typeflag: tar.TypeLink, Linkname: "../outside"}, {Name: "l"}},
		"by dots":               {{Name: "a/../../outside"}},
	} {
		dir := t.TempDir()
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		var err error
		for _, header := range headers {
			err = errors.Join(err, writer.WriteHeader(&header))
		}
		err = errors.Join(err, writer.Close(), os.WriteFile(dir+"/a.tar", archive.Bytes(), 0o600), os.WriteFile(dir+"/outside", []byte("whole"), 0o600), os.Mkdir(dir+"/in", 0o700))
		if err != nil {
			t.Fatal(err)
		}
		_, err = Archive{Path: dir + "/a.tar", Format: "tar"}.Extract(t.Context(), &job.Env{Job: &job.Store{}}, dir+"/in", Options{})
		if text, _ := os.ReadFile(dir + "/outside"); string(text) != "whole" {
			t.Errorf("%s: the file outside holds %q (%v)", name, text, err)
		}
	}
}
