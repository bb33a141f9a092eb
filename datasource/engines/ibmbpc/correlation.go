package ibmbpc

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"

	"bpmtop/datasource/sqldb"
	"bpmtop/datasource/sqlsource"
)

// correlationSetInfo is the XML document in CORR_SET_INFO.
type correlationSetInfo struct {
	Name       string `xml:"name,attr"`
	Properties []struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	} `xml:"property"`
}

func parseCorrelation(xmlText string) (setInfo correlationSetInfo, err error) {
	decoder := xml.NewDecoder(strings.NewReader(xmlText))
	// The database has already decoded the text, so the declared encoding is ignored.
	decoder.CharsetReader = func(_ string, xmlText io.Reader) (io.Reader, error) { return xmlText, nil }
	err = decoder.Decode(&setInfo)
	return setInfo, err
}

// describeCorrelation formats the XML in xmlText as "Order: id=7, shop=north". It returns any other text unchanged.
func describeCorrelation(xmlText string) string {
	setInfo, err := parseCorrelation(xmlText)
	if err != nil || len(setInfo.Properties) == 0 {
		return xmlText
	}
	pairs := make([]string, len(setInfo.Properties))
	for i, property := range setInfo.Properties {
		pairs[i] = property.Name + "=" + property.Value
	}
	return setInfo.Name + ": " + strings.Join(pairs, ", ")
}

func parseCorrelationValues(xmlText string) (values []string) {
	setInfo, _ := parseCorrelation(xmlText) // invalid XML has no values
	for _, property := range setInfo.Properties {
		values = append(values, property.Value)
	}
	return values
}

// attributeEscapers are the possible escapings of an XML attribute value, the minimal one first.
var attributeEscapers = []*strings.Replacer{
	strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;"),
	strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", ">", "&gt;"),
	strings.NewReplacer("&", "&amp;", "<", "&lt;", `"`, "&quot;", ">", "&gt;", "'", "&apos;"),
}

// conditionsPerGroup keeps a long OR list within SQLite's expression depth limit.
const conditionsPerGroup = 200

func (s schema) mapCorrelationKey() sqlsource.BusinessKey {
	matchValues := func(values []string) sqldb.SQL {
		var conditions, groups []sqldb.SQL
		for _, value := range values {
			for _, escaper := range attributeEscapers {
				conditions = append(conditions, s.MatchSubstring("c.info", `value="`+escaper.Replace(value)+`"`))
			}
		}
		for group := range slices.Chunk(slices.Compact(conditions), conditionsPerGroup) {
			groups = append(groups, sqlsource.Or(group...))
		}
		return sqlsource.Or(groups...)
	}
	setQuery := selectAs(s.filterLog(matchEvents(correlationSetInitialized)), "piid", "a.piid", "info",
		"a.corr_set_info")
	return sqlsource.BusinessKey{
		Name: "correlation", Values: []sqlsource.Key{{Expr: "c.info", Match: matchValues}},
		Split: parseCorrelationValues, From: "(" + setQuery + ") c", Owner: s.newInstanceKey("c.piid").Expr,
	}
}
