package lsp

import (
	"regexp"
	"strings"

	"go.lsp.dev/protocol"
)

// A page is the content of a hover. Text from a CRD stays text in it, and never becomes a link or an image.
type page struct {
	isMarkdown bool
	paragraphs []string
}

func (p *page) add(paragraph string) {
	if paragraph != "" {
		p.paragraphs = append(p.paragraphs, paragraph)
	}
}

var markup = regexp.MustCompile("(?m)[\\\\`*_\\[\\]<>&|~]|^ *[#=]")

func (p *page) text(text string) string {
	if !p.isMarkdown {
		return text
	}
	return markup.ReplaceAllStringFunc(text, func(match string) string { return `\` + match[len(match)-1:] })
}

func (p *page) code(text string) string {
	text = strings.NewReplacer("\r", "", "\n", " ").Replace(text)
	if !p.isMarkdown {
		return text
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 || text == "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

func (p *page) content() *protocol.MarkupContent {
	content := &protocol.MarkupContent{Kind: protocol.MarkupKindPlainText, Value: strings.Join(p.paragraphs, "\n\n")}
	if p.isMarkdown {
		content.Kind = protocol.MarkupKindMarkdown
	}
	return content
}
