// Package saltclass reads an inventory of nodes that inherit pillar and states from classes.
package saltclass

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"natron/internal/glob"
	"natron/internal/job"
	"natron/internal/value"
	"natron/renderer"
	"natron/state/sls"
)

// Request names a node of an inventory.
type Request struct {
	Root   string // holds nodes/ and classes/
	ID     string
	Pillar *value.Dict // from other sources; not changed
	Cache  *job.Store  // outlives the job
	// Render renders a file whose imports start from folder.
	Render func(ctx context.Context, folder, path string, variables *value.Dict) (renderer.Document, error)
}

// Node is a minion with all that it inherits.
type Node struct {
	ID          string
	Environment string
	Classes     []string // parents first
	States      []string
	Files       []*File // of the classes, then of the node itself
}

// File is one class or node.
type File struct {
	Pillars *value.Dict

	document renderer.Document
	data     *value.Dict
	key      string // "pillars", or "pillar"
}

// Locate returns the line of a path in the file's pillar.
func (f *File) Locate(path ...value.Value) renderer.Position {
	return f.document.Locate(append([]value.Value{f.key}, path...)...)
}

type loader struct {
	Request
	node Node
	read []*File // in the order of reading
	seen map[string]bool
}

// Load reads a node and its classes. A minion without a file is a node that has nothing.
func Load(ctx context.Context, request Request) (*Node, error) {
	l := &loader{Request: request, node: Node{ID: request.ID}, seen: map[string]bool{}}
	path, err := job.Slot[nodeIndexes](request.Cache).find(filepath.Join(request.Root, "nodes"), request.ID)
	if err == nil && path != "" {
		err = l.inherit(ctx, path, 0)
	}
	return &l.node, err
}

// inherit adds a file after the classes that it names.
func (l *loader) inherit(ctx context.Context, path string, depth int) error {
	file, err := l.render(ctx, path)
	if err != nil {
		return err
	}
	for i, pattern := range value.Strings(file.data.Get("classes")) {
		paths, err := l.classFiles(pattern, depth)
		if err != nil {
			return file.document.Locate("classes", i).Errorf("%v", err)
		}
		for _, path := range paths {
			if err := l.inheritClass(ctx, path, depth+1); err != nil {
				return err
			}
		}
	}
	l.node.Files = append(l.node.Files, file)
	l.node.Environment = cmp.Or(file.data.Text("environment"), l.node.Environment)
	if states := file.data.Get("states"); value.Truth(states) {
		l.node.States = append(l.node.States, value.Strings(states)...)
	}
	return nil
}

func (l *loader) inheritClass(ctx context.Context, path string, depth int) error {
	relative, _ := filepath.Rel(filepath.Join(l.Root, "classes"), path)
	name := sls.Parse(strings.TrimSuffix(relative, ".yml")).Key()
	if l.seen[name] {
		return nil
	}
	l.seen[name] = true
	err := l.inherit(ctx, path, depth)
	l.node.Classes = append(l.node.Classes, name)
	return err
}

// classFiles returns the files that a class name or a glob means.
func (l *loader) classFiles(pattern string, depth int) ([]string, error) {
	if depth > sls.MaxIncludeDepth {
		return nil, fmt.Errorf("classes are nested more than %d deep", sls.MaxIncludeDepth)
	}
	// A name may be made of grains, so it is parsed into a form that cannot lead out of the folder.
	dotted := sls.Parse(pattern).String()
	nested := strings.ReplaceAll(dotted, ".", "/")
	var paths []string
	for _, form := range []string{dotted + ".yml", nested + ".yml", nested + "/init.yml"} {
		path := filepath.Join(l.Root, "classes", form)
		if glob.IsPattern(pattern) {
			paths = append(paths, glob.Paths(path)...)
		} else if _, err := os.Stat(path); !os.IsNotExist(err) {
			return []string{path}, err
		}
	}
	if !glob.IsPattern(pattern) {
		return nil, fmt.Errorf("the class '%s' does not exist in %s", pattern, filepath.Join(l.Root, "classes"))
	}
	return paths, nil
}

func (l *loader) render(ctx context.Context, path string) (*File, error) {
	variables, read := &value.Dict{}, l.read
	variables.SetLazy("__pillar__", func() value.Value {
		soFar := l.Pillar.Clone()
		for _, file := range read {
			merge(soFar, file.Pillars)
		}
		return soFar
	})
	document, err := l.Render(ctx, filepath.Dir(path), path, variables)
	if err != nil {
		return nil, err
	}
	file := &File{document: document, key: "pillars"}
	var ok bool
	if file.data, ok = document.Value.(*value.Dict); !ok && value.Truth(document.Value) {
		return nil, document.Locate().Errorf("the file is a %s, not a dict", value.TypeName(document.Value))
	}
	if file.data.Has("pillar") && file.data.Has("pillars") {
		return nil, document.Locate("pillar").Errorf("the file has both 'pillar' and 'pillars'")
	} else if file.data.Has("pillar") {
		file.key = "pillar"
	}
	if file.Pillars = file.data.Dict(file.key); file.Pillars == nil && value.Truth(file.data.Get(file.key)) {
		return nil, file.Locate().Errorf("'%s' is not a dict", file.key)
	}
	l.read = append(l.read, file)
	return file, nil
}

// Pillar merges the files, and then resolves their references.
func (n *Node) Pillar() (*value.Dict, error) {
	merged := &value.Dict{}
	for _, file := range n.Files {
		merge(merged, file.Pillars)
	}
	resolved, err := resolve(merged, n.locate)
	if err != nil {
		return nil, err
	}
	pillar := value.DictOf("__saltclass__", value.DictOf(
		"states", value.ListFrom(n.States), "classes", value.ListFrom(n.Classes), "environment", n.Environment, "nodename", n.ID))
	pillar.Update(resolved)
	return pillar, nil
}

// locate returns where the strongest file has this text at these keys, or below them in a list.
func (n *Node) locate(keys []value.Value, text string) renderer.Position {
	for _, file := range slices.Backward(n.Files) {
		var v value.Value = file.Pillars
		for _, key := range keys {
			if d, ok := v.(*value.Dict); ok {
				v, _ = d.Lookup(key)
			}
		}
		if path, ok := pathTo(v, text); ok {
			return file.Locate(slices.Concat(keys, path)...)
		}
	}
	return renderer.Position{}
}

func pathTo(v value.Value, text string) ([]value.Value, bool) {
	items, _ := value.Items(v)
	for i, item := range items {
		if path, ok := pathTo(item, text); ok {
			return append([]value.Value{i}, path...), true
		}
	}
	d, _ := v.(*value.Dict)
	for key, item := range d.All() {
		if path, ok := pathTo(item, text); ok {
			return append([]value.Value{key}, path...), true
		}
	}
	return nil, v == text
}

// replaceMark, as the first item of a list, drops the items of earlier classes.
const replaceMark = "^"

// merge lays over on under, joining lists. It copies the dicts and lists that it may change later.
func merge(under, over *value.Dict) {
	for key, incoming := range over.All() {
		existing, _ := under.Lookup(key)
		switch incoming := incoming.(type) {
		case *value.Dict:
			d, ok := existing.(*value.Dict)
			if !ok {
				d = value.NewDict(incoming.Len())
				under.Put(key, d)
			}
			merge(d, incoming)
		case *value.List:
			earlier, _ := value.Items(existing)
			items := incoming.Items
			if len(items) > 0 && items[0] == replaceMark {
				earlier, items = nil, items[1:]
			}
			under.Put(key, value.ListOf(slices.Concat(earlier, items)...))
		default:
			under.Put(key, incoming)
		}
	}
}
