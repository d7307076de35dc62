// Applies overrides with the libraries that Clusternet renders with, at its versions.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"log"
	"os"

	jsonpatch "github.com/evanphx/json-patch"
	"sigs.k8s.io/yaml"
)

type question struct {
	Type   string          `json:"type"`
	Target json.RawMessage `json:"target"`
	Text   string          `json:"text"`
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// run answers each line of its input with what Clusternet's libraries make of it.
func run() error {
	answers := json.NewEncoder(os.Stdout)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var asked question
		if err := json.Unmarshal(lines.Bytes(), &asked); err != nil {
			return err
		}
		result, err := render(asked)
		answer := map[string]any{"result": json.RawMessage(result)}
		if errors.Is(err, jsonpatch.ErrMissing) {
			answer = map[string]any{"error": "missing"}
		} else if err != nil {
			answer = map[string]any{"error": "refused"}
		}
		if err := answers.Encode(answer); err != nil {
			return err
		}
	}
	return nil
}

func render(asked question) (result []byte, err error) {
	// The library panics on some patches, which sends nothing either.
	defer func() {
		if recover() != nil {
			result, err = nil, errors.New("panic")
		}
	}()
	text, err := yaml.YAMLToJSON([]byte(asked.Text))
	if err != nil || asked.Type == "yaml" {
		return text, err
	}
	if asked.Type == "merge" {
		return jsonpatch.MergePatch(asked.Target, text)
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, err
	}
	return patch.Apply(asked.Target)
}
