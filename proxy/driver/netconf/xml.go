package netconf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"natron/proxy/driver/yang"
)

const maxDepth = 200

// document is parsed XML that can be printed again with its own prefixes, which values refer to.
type document struct {
	tree *yang.Node
	tags map[*yang.Node]xml.StartElement
}

func parse(text []byte) (*document, error) {
	d := &document{tags: map[*yang.Node]xml.StartElement{}}
	open := []*yang.Node{{}}
	for decoder := xml.NewDecoder(bytes.NewReader(text)); ; {
		token, err := decoder.RawToken()
		top := open[len(open)-1]
		if errors.Is(err, io.EOF) && len(open) == 1 && len(top.Children) == 1 {
			d.tree = top.Children[0]
			return d, nil
		} else if errors.Is(err, io.EOF) {
			return nil, errors.New("the XML is not one whole element")
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			node := &yang.Node{Name: token.Name.Local}
			d.tags[node], top.Children = token.Copy(), append(top.Children, node)
			if open = append(open, node); len(open) > maxDepth {
				return nil, fmt.Errorf("the XML is nested more than %d deep", maxDepth)
			}
		case xml.EndElement:
			if line, _ := decoder.InputPos(); len(open) == 1 || d.tags[top].Name != token.Name {
				return nil, fmt.Errorf("XML syntax error on line %d: unexpected </%s>", line, token.Name.Local)
			}
			open = open[:len(open)-1]
		case xml.CharData:
			if len(top.Children) == 0 {
				top.Text += string(token)
			}
		}
	}
}

func qualified(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }

// inner prints what the last of a line of nested nodes holds, an element a line.
func (d *document) inner(ancestors ...*yang.Node) string {
	var inherited []xml.Attr
	for _, ancestor := range slices.Backward(ancestors) {
		for _, attribute := range d.tags[ancestor].Attr {
			if attribute.Name.Space == "xmlns" {
				inherited = append(inherited, attribute)
			}
		}
	}
	var text bytes.Buffer
	for _, child := range ancestors[len(ancestors)-1].Children {
		d.print(&text, child, "", inherited)
	}
	return text.String()
}

func (d *document) print(text *bytes.Buffer, node *yang.Node, indent string, inherited []xml.Attr) {
	tag := d.tags[node]
	text.WriteString(indent + "<" + qualified(tag.Name))
	attributes := slices.Concat(tag.Attr, inherited)
	for i, attribute := range attributes {
		if slices.IndexFunc(attributes, func(other xml.Attr) bool { return other.Name == attribute.Name }) == i {
			text.WriteString(" " + qualified(attribute.Name) + `="`)
			_ = xml.EscapeText(text, []byte(attribute.Value)) // a buffer takes everything
			text.WriteString(`"`)
		}
	}
	text.WriteString(">")
	if len(node.Children) == 0 {
		_ = xml.EscapeText(text, []byte(node.Text))
	} else {
		text.WriteString("\n")
		for _, child := range node.Children {
			d.print(text, child, indent+"  ", nil)
		}
		text.WriteString(indent)
	}
	text.WriteString("</" + qualified(tag.Name) + ">\n")
}

// fragment checks a user's XML, and returns its elements without any <config> or <data> around them.
func fragment(text string) (string, error) {
	d, err := parse([]byte("<all>" + text + "</all>"))
	if err != nil {
		return "", err
	} else if strings.TrimSpace(d.tree.Text) != "" {
		return "", errors.New("a NETCONF device takes XML, and this is plain text")
	}
	if top := d.tree.Children; len(top) == 1 && (top[0].Name == "config" || top[0].Name == "data") {
		return d.inner(top[0]), nil
	}
	return d.inner(d.tree), nil
}
