// Mockmodel is a scripted stand-in for a model API, for testing real
// coding-agent CLIs without a network or an account.
//
// It listens on 127.0.0.1, prints its base URL as the first line of standard
// output, and logs one line per request to standard error. It speaks Anthropic
// Messages, OpenAI Responses, OpenAI Chat Completions and Gemini
// generateContent, and accepts any API key.
//
// The newest user prompt decides the answer, through a line of one of these
// forms, which may be an item of a list:
//
//	RUN: command      call the agent's shell tool, then say "done"
//	CALL: tool json   call a tool with those arguments, then say "done"
//	SAY: text         say the text; a JSON string may hold several lines
//	SAYFILE: path     say what the file holds
//	HANG              never answer
//	CUT: reason       break the answer off; the reason is length or filter
//	FAIL: status      answer with that HTTP status (400 to 599)
//
// CALL takes a tool's name or the end of it: belay_start finds the start tool of
// the MCP server belay with every agent. Lines that begin with THEN are further
// steps, each taken when the tool of the one before has returned:
//
//	CALL: belay_start {"command": "sleep 100"}
//	THEN HANG
//
// Any other prompt is answered with "ok". Every answer reports 100 input
// tokens and 20 output tokens. The server keeps no conversation state, so any
// number of agents can share it.
package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"time"
)

func main() {
	port := flag.Int("port", 0, "port to listen on; 0 picks a free one")
	verbose := flag.Bool("v", false, "also log request bodies")
	flag.Parse()

	ln, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", *port))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("http://%s\n", ln.Addr())
	server := http.Server{Handler: logged(http.HandlerFunc(route), *verbose), ReadHeaderTimeout: time.Minute}
	log.Fatal(server.Serve(ln))
}

// route picks a wire format by the end of the path, because clients differ in
// the prefix they put before it.
func route(w http.ResponseWriter, r *http.Request) {
	ends := func(suffix string) bool { return strings.HasSuffix(r.URL.Path, suffix) }
	switch {
	case r.Method != http.MethodPost:
		http.NotFound(w, r)
	case ends("/messages"):
		serveAnthropic(w, r)
	case ends("/messages/count_tokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": inputTokens})
	case ends("/responses"):
		serveResponses(w, r)
	case ends("/chat/completions"):
		serveChat(w, r)
	case ends(":streamGenerateContent"):
		serveGemini(w, r, true)
	case ends(":generateContent"):
		serveGemini(w, r, false)
	case ends(":countTokens"):
		writeJSON(w, http.StatusOK, object{"totalTokens": inputTokens})
	default:
		http.NotFound(w, r)
	}
}

// logged logs each request. Reading the body to its end also lets net/http
// notice when the client of a hanging request goes away.
func logged(next http.Handler, verbose bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		log.Printf("%s %s", r.Method, r.URL.Path)
		if verbose && len(body) > 0 {
			fmt.Fprintf(log.Writer(), "%s\n", body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}
