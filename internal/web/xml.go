package web

import (
	"encoding/xml"

	"natron/internal/value"
)

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	Children []element `xml:",any"`
}

// decodeXML returns a dict for each child of the root, in Salt's shape, which leaves attributes out.
func decodeXML(body []byte) (value.Value, error) {
	var root element
	if err := xml.Unmarshal(body, &root); err != nil {
		return nil, err
	}
	items := value.ListOf()
	for _, child := range root.Children {
		items.Append(child.dict())
	}
	return items, nil
}

func (e element) content() value.Value {
	if len(e.Children) > 0 {
		return e.dict()
	} else if e.Text == "" {
		return nil
	}
	return e.Text
}

func (e element) dict() *value.Dict {
	if len(e.Children) == 0 {
		return value.DictOf(e.XMLName.Local, e.content())
	}
	fields := &value.Dict{}
	for _, child := range e.Children {
		name := child.XMLName.Local
		earlier, repeated := fields.Find(name)
		if list, isList := earlier.(*value.List); isList {
			list.Append(child.dict())
		} else if repeated {
			fields.Set(name, value.ListOf(earlier, child.dict()))
		} else {
			fields.Set(name, child.content())
		}
	}
	return fields
}
