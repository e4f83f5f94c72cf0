// Package syntax scans and parses Jinja templates.
package syntax

import "natron/internal/value"

// Expr is an expression: a pointer to one of the types from here to Test.
type Expr interface{ expr() }

type isExpr struct{}

func (isExpr) expr() {}

type (
	// Const is a literal that cannot change.
	Const struct {
		isExpr
		Value value.Value
	}
	// Name is a variable.
	Name struct {
		isExpr
		Name string
	}
	// List is [a, b].
	List struct {
		isExpr
		Items []Expr
	}
	// Tuple is (a, b).
	Tuple struct {
		isExpr
		Items []Expr
	}
	// Dict is {a: b}.
	Dict struct {
		isExpr
		Keys, Values []Expr
	}
	// Unary is -x, +x or not x.
	Unary struct {
		isExpr
		Op      string
		Operand Expr
	}
	// Binary is arithmetic, "and" or "or".
	Binary struct {
		isExpr
		Op          string
		Left, Right Expr
	}
	// Concat is a ~ b ~ c.
	Concat struct {
		isExpr
		Parts []Expr
	}
	// Compare is a chain such as a < b <= c. It has one more operand than operators.
	Compare struct {
		isExpr
		Ops      []string
		Operands []Expr
	}
	// Conditional is "a if test else b". Else may be nil.
	Conditional struct {
		isExpr
		Test, Then, Else Expr
	}
	// Attribute is object.name.
	Attribute struct {
		isExpr
		Object Expr
		Name   string
	}
	// Item is object[key].
	Item struct {
		isExpr
		Object, Key Expr
	}
	// Slice is object[start:stop:step]. Each bound may be nil.
	Slice struct {
		isExpr
		Object, Start, Stop, Step Expr
	}
	// Call is function(arguments).
	Call struct {
		isExpr
		Line     int
		Function Expr
		Arguments
	}
	// Capture is the text that statements write, as in a filter block.
	Capture struct {
		isExpr
		Body []Stmt
	}
	// Module is an imported template.
	Module struct {
		isExpr
		Template    Expr
		WithContext bool
	}
	// Filter is operand|name(arguments).
	Filter struct {
		isExpr
		Line    int
		Operand Expr
		Name    string
		Arguments
	}
	// Test is "operand is name(arguments)".
	Test Filter
)

// Arguments are those of a call, filter or test.
type Arguments struct {
	Positional []Expr
	Names      []string
	Keywords   []Expr
	Star       Expr // *list, or nil
	StarStar   Expr // **dict, or nil
}

// Stmt is a statement: a pointer to one of the types below.
type Stmt interface{ StartLine() int }

// At is the line where a statement starts.
type At int

// StartLine implements Stmt.
func (a At) StartLine() int { return int(a) }

type (
	// Text is output that stands in the template.
	Text struct {
		At
		Text string
	}
	// Print is {{ value }}, and also a filter or call block.
	Print struct {
		At
		Value Expr
	}
	// Do evaluates an expression for its effect.
	Do struct {
		At
		Value Expr
	}
	// If runs the first branch whose test holds.
	If struct {
		At
		Branches []Branch
		Else     []Stmt
	}
	// For is a loop. Test may be nil.
	For struct {
		At
		Target, Items, Test Expr
		Recursive           bool
		Body, Else          []Stmt
	}
	// Jump is break or continue.
	Jump struct {
		At
		Break bool
	}
	// Set assigns to a Name, a Tuple of targets or a namespace's Attribute.
	Set struct {
		At
		Target, Value Expr
	}
	// With runs its body in a new scope.
	With struct {
		At
		Targets, Values []Expr
		Body            []Stmt
	}
	// Autoescape runs its body with HTML escaping on or off.
	Autoescape struct {
		At
		Enabled Expr
		Body    []Stmt
	}
	// Macro defines a macro. Defaults has nil for a parameter without one.
	Macro struct {
		At
		Name     string
		Params   []string
		Defaults []Expr
		Body     []Stmt
	}
	// CallBlock calls a macro, and passes its own body as "caller".
	CallBlock struct {
		At
		Call   *Call
		Caller *Macro
	}
	// Include renders another template in place.
	Include struct {
		At
		Template                   Expr
		WithContext, IgnoreMissing bool
	}
	// Import binds each alias to a name that a module exports, or to the module if the name is "".
	Import struct {
		At
		Module         *Module
		Names, Aliases []string
	}
	// Extends names the parent template.
	Extends struct {
		At
		Template Expr
	}
	// Block is a part that a child template may replace.
	Block struct {
		At
		Name             string
		Scoped, Required bool
		Body             []Stmt
	}
)

// Branch is an if or an elif.
type Branch struct {
	At
	Test Expr
	Body []Stmt
}
