package config

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2"

	"bpmtop/datasource"
)

// The TOML library takes keys from struct tags only. This file derives struct types that have a tagged field for each
// engine's section, so that a section gets the same strict decoding and error positions as any other table.

// decodeSections rejects unknown keys anywhere in content, and sets the EngineSection of each of c.Targets.
func (c Config) decodeSections(content []byte, sections []datasource.ConfigSection) error {
	targetFields := slices.Collect(reflect.TypeFor[Target]().Fields())
	firstSectionIndex := len(targetFields)
	for i, section := range sections {
		targetFields = append(targetFields, reflect.StructField{
			Name: "Section" + strconv.Itoa(i), Type: reflect.TypeOf(section), Tag: formatTag(section),
		})
	}
	document := reflect.New(deriveStruct[Config]("Targets", func(field *reflect.StructField) {
		field.Type = reflect.MapOf(field.Type.Key(), reflect.StructOf(targetFields))
	}))
	decoder := toml.NewDecoder(bytes.NewReader(content)).DisallowUnknownFields()
	if err := decoder.Decode(document.Interface()); err != nil {
		return err
	}
	for name, target := range c.Targets {
		decodedTarget := document.Elem().FieldByName("Targets").MapIndex(reflect.ValueOf(name))
		for i, section := range sections {
			field := decodedTarget.Field(firstSectionIndex + i)
			if field.IsNil() {
				continue
			}
			previousSection := target.EngineSection
			if previousSection != nil {
				return fmt.Errorf("target %s: set only one of %s and %s", name, previousSection.Key(), section.Key())
			}
			target.EngineSection = field.Interface().(datasource.ConfigSection)
		}
		c.Targets[name] = target
	}
	return nil
}

// Marshal encodes c as TOML. Unlike toml.Marshal, it includes each target's EngineSection.
func (c Config) Marshal() ([]byte, error) {
	targets := map[string]any{}
	for name, target := range c.Targets {
		targets[name] = target.toTaggedStruct()
	}
	document := reflect.New(deriveStruct[Config]("Targets", func(field *reflect.StructField) {
		field.Type = reflect.TypeOf(targets)
	})).Elem()
	for field, fieldValue := range reflect.ValueOf(c).Fields() {
		if field.Name == "Targets" {
			fieldValue = reflect.ValueOf(targets)
		}
		document.FieldByName(field.Name).Set(fieldValue)
	}
	return toml.Marshal(document.Interface())
}

// toTaggedStruct converts t to a struct type in which EngineSection is tagged with the section's key.
func (t Target) toTaggedStruct() any {
	if t.EngineSection == nil {
		return t
	}
	setTag := func(field *reflect.StructField) { field.Tag = formatTag(t.EngineSection) }
	return reflect.ValueOf(t).Convert(deriveStruct[Target]("EngineSection", setTag)).Interface()
}

// deriveStruct returns a struct type with the fields of T, after applying modifyField to the field called fieldName.
func deriveStruct[T any](fieldName string, modifyField func(*reflect.StructField)) reflect.Type {
	fields := slices.Collect(reflect.TypeFor[T]().Fields())
	modifyField(&fields[slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Name == fieldName })])
	return reflect.StructOf(fields)
}

func formatTag(section datasource.ConfigSection) reflect.StructTag {
	return reflect.StructTag(fmt.Sprintf("toml:%q", section.Key()))
}
