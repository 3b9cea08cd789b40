package agent

import "errors"

func unwritten() adapter {
	return adapter{launch: func(Request) (Launch, error) { return Launch{}, errors.New("this protocol is not supported yet") }}
}

func claudeAdapter() adapter   { return unwritten() }
func codexAdapter() adapter    { return unwritten() }
func geminiAdapter() adapter   { return unwritten() }
func openCodeAdapter() adapter { return unwritten() }
func piAdapter() adapter       { return unwritten() }
func acpAdapter() adapter      { return unwritten() }
