package helm

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
)

// Helm's engine takes templates as text, and has neither limits nor a map of
// lines. So each template is printed anew, with calls of these functions.
const (
	textFunc   = "crdsmithText"   // writes a site's text
	valueFunc  = "crdsmithValue"  // passes on what an action writes
	assignFunc = "crdsmithAssign" // passes on what a variable is set to again
	stepFunc   = "crdsmithStep"   // starts each round of a loop
	enterFunc  = "crdsmithEnter"
	leaveFunc  = "crdsmithLeave"
	tplFunc    = "crdsmithTpl" // instruments the argument of tpl
)

// noSite is the site of all output in the argument of tpl.
const noSite = -1

// A site is a text or an action of a template.
type site struct {
	file   *chartFile
	offset int
	text   string // the text itself, or the action's pipeline
	isText bool
	// inYAML says that its template writes keys, and not only a name or a number.
	inYAML bool
}

func (c *Chart) instrument(file *chartFile, name string) {
	file.hasActions = strings.Contains(string(file.Data), "{{")
	text := instrumented(string(file.Data), func(s site) int {
		s.file = file
		c.sites = append(c.sites, s)
		return len(c.sites) - 1
	})
	file.instrumented = &common.File{Name: name, Data: []byte(text)}
}

// instrumented returns a template that writes the same, or the text itself if it does not parse.
func instrumented(text string, add func(site) int) string {
	const outermost = "\x00"
	trees := map[string]*parse.Tree{}
	parser := parse.New(outermost)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(text, "", "", trees); err != nil {
		return text
	}
	p := &printer{add: add}
	for _, name := range sortedKeys(trees) {
		if name != outermost {
			p.printf("{{define %q}}", name)
		}
		p.tree(trees[name].Root)
		if name != outermost {
			p.printf("{{end}}")
		}
	}
	return p.text.String()
}

type printer struct {
	text   strings.Builder
	add    func(site) int
	inYAML bool
}

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(&p.text, format, args...) }

var yamlKey = regexp.MustCompile(`(?m)(^|\}\})[ \t-]*[\w./"-]+:(\s|$)`)

func (p *printer) tree(root *parse.ListNode) {
	// An empty definition does not replace an earlier one, so it must stay empty.
	if parse.IsEmptyTree(root) {
		p.text.WriteString(root.String())
		return
	}
	p.inYAML = yamlKey.MatchString(root.String())
	p.printf("{{%s}}", enterFunc)
	p.list(root)
	p.printf("{{%s}}", leaveFunc)
}

func (p *printer) list(list *parse.ListNode) {
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			p.plain(node)
		case *parse.ActionNode:
			p.action(node)
		case *parse.IfNode:
			p.branch("if", &node.BranchNode)
		case *parse.WithNode:
			p.branch("with", &node.BranchNode)
		case *parse.RangeNode:
			p.branch("range", &node.BranchNode)
		case *parse.TemplateNode:
			guardCalls(node.Pipe)
			p.printf("{{%s %d}}%s", textFunc, p.add(site{offset: int(node.Pos), inYAML: p.inYAML}), node)
		default:
			p.text.WriteString(node.String())
		}
	}
}

func (p *printer) plain(node *parse.TextNode) {
	id := p.add(site{offset: int(node.Pos), text: string(node.Text), isText: true, inYAML: p.inYAML})
	if id == noSite {
		p.printf("{{%s %d %s}}", valueFunc, id, strconv.Quote(string(node.Text)))
	} else {
		p.printf("{{%s %d}}", textFunc, id)
	}
}

func (p *printer) action(node *parse.ActionNode) {
	guardCalls(node.Pipe)
	pipe := node.Pipe.String()
	switch {
	case node.Pipe.IsAssign:
		p.printf("{{ %s | %s}}", pipe, assignFunc)
	case len(node.Pipe.Decl) > 0:
		p.printf("{{ %s}}", pipe)
	default:
		id := p.add(site{offset: int(node.Pos), text: pipe, inYAML: p.inYAML})
		p.printf("{{ %s | %s %d}}", pipe, valueFunc, id)
	}
}

func (p *printer) branch(keyword string, node *parse.BranchNode) {
	guardCalls(node.Pipe)
	p.printf("{{%s %s}}", keyword, node.Pipe.String())
	if node.NodeType == parse.NodeRange {
		p.printf("{{%s %d}}", stepFunc, p.add(site{offset: int(node.Pos)}))
	}
	p.list(node.List)
	if node.ElseList != nil {
		p.printf("{{else}}")
		p.list(node.ElseList)
	}
	p.printf("{{end}}")
}

// guardCalls sends the first argument of each tpl through tplFunc.
func guardCalls(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	for _, command := range pipe.Cmds {
		for _, arg := range command.Args {
			if chain, isChain := arg.(*parse.ChainNode); isChain {
				arg = chain.Node
			}
			if inner, isPipe := arg.(*parse.PipeNode); isPipe {
				guardCalls(inner)
			}
		}
		if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall && function.Ident == "tpl" && len(command.Args) > 1 {
			guard := &parse.CommandNode{Args: []parse.Node{parse.NewIdentifier(tplFunc), command.Args[1]}}
			command.Args[1] = &parse.PipeNode{Cmds: []*parse.CommandNode{guard}}
		}
	}
}
