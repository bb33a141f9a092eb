package payload

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/antchfx/xmlquery"
)

var errNotStructured = errors.New("the body is neither XML nor JSON")

const maxDepth = 1000

var errTooDeep = fmt.Errorf("the body is nested more than %d levels deep", maxDepth)

// Element is an XML element with its byte offsets.
type Element struct {
	Name         xml.Name
	Tag          string // qualified name, including the prefix
	Depth        int    // 0 for the root
	Outer, Inner Span
}

// Content returns the field for the element's content. Replacing it expands a self-closing tag such as <a/>.
func (e Element) Content() Field {
	if e.Inner.End == e.Outer.End {
		return Field{Span: Span{e.Outer.End - len("/>"), e.Outer.End}, Prefix: ">", Suffix: "</" + e.Tag + ">"}
	}
	return Field{Span: e.Inner}
}

// PrependMarkup returns the edit that inserts markup at the start of the element's content.
func (e Element) PrependMarkup(markup string) Edit {
	content := e.Content()
	if content.Suffix == "" {
		content.End = content.Start
	}
	return Edit{content.Span, content.Prefix + markup + content.Suffix}
}

// ParseElements returns the elements of document in document order.
func ParseElements(document string) ([]Element, error) {
	var (
		elements    []Element
		openIndexes []int
	)
	for decoder := NewDecoder(strings.NewReader(document)); ; {
		startOffset := int(decoder.InputOffset())
		token, err := decoder.Token()
		endOffset := int(decoder.InputOffset())
		if errors.Is(err, io.EOF) {
			return elements, nil
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(openIndexes) == maxDepth {
				return nil, errTooDeep
			}
			tag := document[startOffset+1 : startOffset+strings.IndexAny(document[startOffset:], " \t\r\n/>")]
			elements = append(elements, Element{
				Name: token.Name, Tag: tag, Depth: len(openIndexes), Outer: Span{Start: startOffset},
				Inner: Span{Start: endOffset},
			})
			openIndexes = append(openIndexes, len(elements)-1)
		case xml.EndElement:
			closedElement := &elements[openIndexes[len(openIndexes)-1]]
			closedElement.Inner.End, closedElement.Outer.End = startOffset, endOffset
			openIndexes = openIndexes[:len(openIndexes)-1]
		}
	}
}

// NewDecoder returns an xml.Decoder that reads input as UTF-8 and ignores the encoding declaration.
func NewDecoder(input io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = skipCharsetConversion
	return decoder
}

func skipCharsetConversion(_ string, input io.Reader) (io.Reader, error) { return input, nil }

func findXMLFields(xmlText, path string) ([]Field, error) {
	elements, err := ParseElements(xmlText)
	if err != nil {
		return nil, err
	}
	document, err := xmlquery.ParseWithOptions(strings.NewReader(xmlText),
		xmlquery.ParserOptions{Decoder: &xmlquery.DecoderOptions{Strict: true, CharsetReader: skipCharsetConversion}})
	if err != nil {
		return nil, err
	}
	if unqualifiedNamePattern.MatchString(path) {
		path = fmt.Sprintf("//*[local-name()='%s']", path)
	}
	nodes, err := xmlquery.QueryAll(document, path)
	if err != nil {
		return nil, fmt.Errorf("path is not an XPath: %w", err)
	}
	// xmlquery nodes have no byte offsets, so they are matched to elements by document order.
	elementByNode := map[*xmlquery.Node]Element{}
	var mapElements func(node *xmlquery.Node)
	mapElements = func(node *xmlquery.Node) {
		if node.Type == xmlquery.ElementNode {
			elementByNode[node] = elements[len(elementByNode)]
		}
		for child := node.FirstChild; child != nil; child = child.NextSibling {
			mapElements(child)
		}
	}
	mapElements(document)
	fields := make([]Field, len(nodes))
	for i, node := range nodes {
		if fields[i], err = convertNodeToField(xmlText, node, elementByNode); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

var attributePattern = regexp.MustCompile(`\s([^\s=]+)\s*=\s*("[^"]*"|'[^']*')`)

func convertNodeToField(document string, node *xmlquery.Node, elementByNode map[*xmlquery.Node]Element) (Field, error) {
	elementNode := node
	if node.Type != xmlquery.ElementNode {
		elementNode = node.Parent
	}
	element, found := elementByNode[elementNode]
	switch {
	case found && node.Type == xmlquery.AttributeNode:
		return findAttributeField(document, element, node)
	case !found || elementNode.SelectElement("*") != nil:
		return Field{}, errors.New("selected node has child elements: select a leaf element")
	}
	field := element.Content()
	field.Value = strings.TrimSpace(elementNode.InnerText())
	return field, nil
}

// findAttributeField locates the attribute node in element by local name and value, because node has no prefix.
func findAttributeField(document string, element Element, node *xmlquery.Node) (Field, error) {
	startOffset := element.Outer.Start
	for i, match := range attributePattern.FindAllStringSubmatchIndex(document[startOffset:element.Inner.Start], -1) {
		attribute := node.Parent.Attr[i]
		if attribute.Name.Local == node.Data && attribute.Value == node.InnerText() {
			return Field{Span: Span{startOffset + match[4] + 1, startOffset + match[5] - 1},
				Value: attribute.Value}, nil
		}
	}
	return Field{}, fmt.Errorf("attribute %s not found in the start tag of %s", node.Data, element.Tag)
}
