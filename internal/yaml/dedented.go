package yaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	syntax "go.yaml.in/yaml/v4"
	older "gopkg.in/yaml.v3"
)

// misplacedValue is also what the parser says of a key inside braces that stands left of the
// enclosing block. Salt accepts that, and its yaml filter writes it whenever it folds a long line.
const misplacedValue = "mapping values are not allowed in this context"

// parseDedented reads text with the library's older version, which lacks that rule.
func parseDedented(text []byte, refusal error) (*syntax.Node, error) {
	decoder := older.NewDecoder(bytes.NewReader(text))
	var document, next older.Node
	err := decoder.Decode(&document)
	if err == nil {
		if err = decoder.Decode(&next); errors.Is(err, io.EOF) {
			return converter{}.convert(document.Content[0]), nil
		}
	}
	if err == nil || strings.HasSuffix(err.Error(), misplacedValue) {
		return nil, refusal
	}
	fault := &Error{Message: err.Error()}
	if _, err := fmt.Sscanf(fault.Message, "yaml: line %d:", &fault.Line); err == nil {
		fault.Message = strings.SplitN(fault.Message, ": ", 3)[2]
	}
	return nil, fault
}

// converter maps each node that has an anchor to its copy.
type converter map[*older.Node]*syntax.Node

func (c converter) convert(node *older.Node) *syntax.Node {
	converted := &syntax.Node{
		Kind: syntax.Kind(node.Kind), Style: syntax.Style(node.Style), Tag: node.Tag, Value: node.Value,
		Anchor: node.Anchor, Alias: c[node.Alias], Line: node.Line, Column: node.Column,
	}
	if node.Anchor != "" {
		c[node] = converted
	}
	for _, child := range node.Content {
		converted.Content = append(converted.Content, c.convert(child))
	}
	return converted
}
