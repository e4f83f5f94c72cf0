package docker

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"natron/internal/apps/program"
	"natron/internal/value"
)

// entries reads a dict, a list of dicts and of texts, or texts with commas between them. A dict's
// items are joined by the separator.
func entries(v value.Value, separator string) (texts []string) {
	items, isList := value.Items(v)
	if _, isDict := v.(*value.Dict); isDict {
		items = []value.Value{v}
	} else if !isList {
		var words program.Words
		_ = words.UnmarshalArg(v) // it takes anything
		return words
	}
	for _, item := range items {
		dict, isDict := item.(*value.Dict)
		if !isDict {
			texts = append(texts, value.Str(item))
		}
		for key, setting := range dict.All() {
			texts = append(texts, value.Str(key)+separator+value.Str(setting))
		}
	}
	return texts
}

// assignments is an argument of NAME=text items.
type assignments map[string]string

// UnmarshalArg implements args.Unmarshaler.
func (a *assignments) UnmarshalArg(v value.Value) error {
	*a = pairs(entries(v, "="))
	return nil
}

func pairs(settings []string) map[string]string {
	all := map[string]string{}
	for _, setting := range settings {
		name, text, _ := strings.Cut(setting, "=")
		all[name] = text
	}
	return all
}

// couples is an argument of left:right items.
type couples []string

// UnmarshalArg implements args.Unmarshaler.
func (c *couples) UnmarshalArg(v value.Value) error {
	*c = entries(v, ":")
	return nil
}

// binds is an argument of host:container[:options] items, or a dict from each host path to its bind and mode.
type binds []string

// UnmarshalArg implements args.Unmarshaler.
func (b *binds) UnmarshalArg(v value.Value) error {
	dict, isDict := v.(*value.Dict)
	if !isDict {
		*b = entries(v, ":")
	}
	for source, target := range dict.Named() {
		if details, ok := target.(*value.Dict); ok && value.Truth(details.Get("ro")) {
			target = details.Text("bind") + ":ro"
		} else if ok {
			target = details.Text("bind") + ":" + cmp.Or(details.Text("mode"), "rw")
		}
		*b = append(*b, source+":"+value.Str(target))
	}
	return nil
}

// publications is an argument of [[address:]host:]container items, or a dict from each of the
// container's ports to the host's: a port, several, or an address and a port.
type publications []string

// UnmarshalArg implements args.Unmarshaler.
func (p *publications) UnmarshalArg(v value.Value) error {
	dict, isDict := v.(*value.Dict)
	if !isDict {
		*p = entries(v, ":")
	}
	for inside, given := range dict.All() {
		outside := value.Strings(given)
		if len(outside) == 0 || strings.ContainsAny(outside[0], ".:") {
			outside = []string{strings.Join(append(outside, "", "")[:2], ":")}
		}
		for _, place := range outside {
			*p = append(*p, place+":"+value.Str(inside))
		}
	}
	return nil
}

// size is an argument of bytes, such as 512m.
type size int64

// UnmarshalArg implements args.Unmarshaler.
func (s *size) UnmarshalArg(v value.Value) error {
	digits, shift := strings.TrimSuffix(strings.ToLower(value.Str(v)), "b"), 0
	if at := strings.IndexAny(digits, "kmgt"); at >= 0 && at == len(digits)-1 {
		digits, shift = digits[:at], 10*(1+strings.IndexByte("kmgt", digits[at]))
	}
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return fmt.Errorf("'%s' is not a size such as 512m", value.Str(v))
	}
	*s = size(number * float64(int64(1)<<shift))
	return nil
}

// limits is an argument of name=soft[:hard] items.
type limits []object

// UnmarshalArg implements args.Unmarshaler.
func (l *limits) UnmarshalArg(v value.Value) error {
	for _, item := range entries(v, "=") {
		name, figures, _ := strings.Cut(item, "=")
		softText, hardText, _ := strings.Cut(figures, ":")
		soft, badSoft := strconv.Atoi(softText)
		hard, badHard := strconv.Atoi(cmp.Or(hardText, softText))
		if badSoft != nil || badHard != nil {
			return fmt.Errorf("Ulimit definition '%s' is not in the format type=soft_limit[:hard_limit]", item)
		}
		*l = append(*l, object{"Name": name, "Soft": soft, "Hard": hard})
	}
	return nil
}

// devices is an argument of host[:container[:permissions]] items.
type devices []object

// UnmarshalArg implements args.Unmarshaler.
func (d *devices) UnmarshalArg(v value.Value) error {
	for _, item := range entries(v, ":") {
		parts := strings.Split(item+"::", ":")
		*d = append(*d, object{"PathOnHost": parts[0], "PathInContainer": cmp.Or(parts[1], parts[0]), "CgroupPermissions": cmp.Or(parts[2], "rwm")})
	}
	return nil
}

// merged reads a dict, or a list of dicts and of names. A name stands for a key with no value.
func merged(v value.Value) *value.Dict {
	all := &value.Dict{}
	items, isList := value.Items(v)
	if !isList && v != nil {
		items = []value.Value{v}
	}
	for _, item := range items {
		if dict, ok := item.(*value.Dict); ok {
			all.Update(dict)
		} else {
			all.Set(value.Str(item), nil)
		}
	}
	return all
}

// portRange reads 80 or 8000-8010.
func portRange(text string) (first, count int, err error) {
	low, high, _ := strings.Cut(text, "-")
	start, badStart := strconv.ParseUint(low, 10, 16)
	end, badEnd := strconv.ParseUint(cmp.Or(high, low), 10, 16)
	if badStart != nil || badEnd != nil || end < start {
		return 0, 0, fmt.Errorf("'%s' is not a port or a range of ports", text)
	}
	return int(start), int(end-start) + 1, nil
}

// bindings reads [[address:]host:]container[/protocol] items, whose ports may be ranges.
func bindings(items []string) (map[string][]object, error) {
	all := map[string][]object{}
	for _, item := range items {
		parts := strings.Split("::"+item, ":")
		last := len(parts) - 1
		address, outside := strings.Trim(strings.TrimLeft(strings.Join(parts[:last-1], ":"), ":"), "[]"), parts[last-1]
		inside, protocol, _ := strings.Cut(parts[last], "/")
		first, count, err := portRange(inside)
		if err != nil {
			return nil, err
		}
		firstOutside, countOutside, _ := portRange(outside)
		if count > 1 && outside != "" && countOutside != count {
			return nil, fmt.Errorf("The ranges of ports in '%s' differ in length", item)
		}
		for i := range count {
			if count > 1 && outside != "" {
				outside = strconv.Itoa(firstOutside + i)
			}
			port := strconv.Itoa(first+i) + "/" + cmp.Or(protocol, "tcp")
			all[port] = append(all[port], object{"HostIp": address, "HostPort": outside})
		}
	}
	return all, nil
}
