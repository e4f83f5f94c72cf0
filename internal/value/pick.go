package value

import "strings"

// Pick is Dict for a caller that reads few keys of a large dict: it decodes only the entries whose
// text keys are wanted, and those whose keys are not text.
func (e Encoded) Pick(wanted func(key string) bool) (*Dict, error) {
	if len(e) == 0 || e[0] != tagDict {
		return e.Dict()
	}
	d, picked := decoder{rest: string(e[1:])}, &Dict{}
	for count := d.length(); count > 0 && d.err == nil; count-- {
		if !strings.HasPrefix(d.rest, string(tagString)) {
			key := d.value(1)
			picked.Put(key, d.value(1))
			continue
		}
		d.take(1)
		if key := d.take(d.length()); wanted(key) {
			picked.Set(key, d.value(1))
		} else {
			d.skip(1)
		}
	}
	return picked, d.err
}

// LazyDict is Dict for a caller that may read any key, and reads few: the lists and dicts in it are
// checked now, and decoded when they are first read.
func (e Encoded) LazyDict() (*Dict, error) {
	if len(e) == 0 || e[0] != tagDict {
		return e.Dict()
	}
	d := decoder{rest: string(e[1:])}
	count := d.length()
	dict := NewDict(min(count, reserveLimit))
	for ; count > 0 && d.err == nil; count-- {
		key := d.value(1)
		name, isText := key.(string)
		if from := d.rest; isText && from != "" && (from[0] == tagList || from[0] == tagDict) {
			d.skip(1)
			dict.SetLazy(name, func() Value { return (&decoder{rest: from}).value(1) })
		} else {
			dict.Put(key, d.value(1))
		}
	}
	if d.rest != "" {
		d.fail(errDamaged)
	}
	return dict, d.err
}

func (d *decoder) skip(depth int) {
	if d.rest == "" || depth > MaxDepth || d.rest[0] < tagString || d.rest[0] > tagDict {
		d.value(depth) // it is small, or damaged
		return
	}
	tag := d.take(1)[0]
	count := d.length()
	switch tag {
	case tagString, tagBytes:
		d.take(count)
		return
	case tagDict:
		count *= 2
	}
	for ; count > 0 && d.err == nil; count-- {
		d.skip(depth + 1)
	}
}
