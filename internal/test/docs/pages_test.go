// Package docs tests the commands, config samples and links in the documentation.
package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"bpmtop/datasource/engines"
	"bpmtop/internal/config"
	"bpmtop/keymap"
)

const repositoryDir = "../../.."

// document holds the code blocks, code spans, links and anchors of one Markdown file.
type document struct {
	name                  string              // relative to the repository root
	blocks                map[string][]string // keyed by the language of the code fence
	spans, links, anchors []string
}

func readDocuments(t *testing.T) (documents []document) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		paths, err := filepath.Glob(filepath.Join(repositoryDir, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			documents = append(documents, readDocument(t, path))
		}
	}
	require.NotEmpty(t, documents)
	return documents
}

var nonAnchorPattern = regexp.MustCompile(`[^\pL\pN _-]`)

func readDocument(t *testing.T, path string) document {
	source, err := os.ReadFile(path)
	require.NoError(t, err)
	d := document{name: filepath.ToSlash(path)[len(repositoryDir)+1:], blocks: map[string][]string{}}
	tree := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(t, ast.Walk(tree, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) {
		if isEntering {
			d.addNode(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return d
}

func (d *document) addNode(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		language := string(node.Language(source))
		d.blocks[language] = append(d.blocks[language], string(node.Lines().Value(source)))
	case *ast.CodeSpan:
		var span []byte
		for childNode := node.FirstChild(); childNode != nil; childNode = childNode.NextSibling() {
			span = append(span, childNode.(*ast.Text).Value(source)...)
		}
		d.spans = append(d.spans, strings.ReplaceAll(string(span), "\n", " "))
	case *ast.Link:
		d.links = append(d.links, string(node.Destination))
	case *ast.Image:
		d.links = append(d.links, string(node.Destination))
	case *ast.Heading:
		title := strings.ToLower(string(node.Lines().Value(source)))
		d.anchors = append(d.anchors, strings.ReplaceAll(nonAnchorPattern.ReplaceAllString(title, ""), " ", "-"))
	}
}

func TestLinksResolve(t *testing.T) {
	var linkedPaths []string
	for _, doc := range readDocuments(t) {
		sourcePath := filepath.Join(repositoryDir, doc.name)
		for _, link := range doc.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			targetPath := sourcePath
			if file != "" {
				targetPath = filepath.Join(filepath.Dir(sourcePath), file)
				linkedPaths = append(linkedPaths, targetPath)
			}
			if _, err := os.Stat(targetPath); assert.NoError(t, err, doc.name) && anchor != "" {
				assert.Contains(t, readDocument(t, targetPath).anchors, anchor, "%s links to %s", doc.name, link)
			}
		}
	}
	for _, doc := range readDocuments(t) {
		isLinked := slices.Contains(linkedPaths, filepath.Join(repositoryDir, doc.name))
		assert.True(t, isLinked || doc.name == "README.md", "no page links to %s", doc.name)
	}
}

func TestConfigSamplesLoad(t *testing.T) {
	sampleCount := 0
	for _, doc := range readDocuments(t) {
		for _, sample := range doc.blocks["toml"] {
			path := filepath.Join(t.TempDir(), "config.toml")
			require.NoError(t, os.WriteFile(path, completeConfig(t, sample), 0o600))
			loadedConfig, err := config.Load(path, engines.ConfigSections())
			if err == nil {
				_, err = keymap.New(loadedConfig.Keys)
			}
			assert.NoError(t, err, "%s:\n%s", doc.name, sample)
			sampleCount++
		}
	}
	assert.NotZero(t, sampleCount)
}

// completeConfig returns the TOML fragment sample as a valid config, adding a target header and a dsn if missing.
func completeConfig(t *testing.T, sample string) []byte {
	if !regexp.MustCompile(`(?m)^\[`).MatchString(sample) {
		sample = "[targets.prod]\n" + sample
	}
	var tree map[string]any
	require.NoError(t, toml.Unmarshal([]byte(sample), &tree), sample)
	targets, _ := tree["targets"].(map[string]any)
	for _, target := range targets {
		settings := target.(map[string]any)
		if settings["dsn"] == nil && settings["file"] == nil && settings["api"] == nil {
			settings["dsn"] = "sqlite:unused"
		}
	}
	configTOML, err := toml.Marshal(tree)
	require.NoError(t, err)
	return configTOML
}
