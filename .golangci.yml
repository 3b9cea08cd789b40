version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - gocyclo
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    gocyclo:
      min-complexity: 25
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print(f|ln)?|print|println)$
          msg: only the front ends print, and through their console
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - syscall.Close
    # Imports point down the list in docs/architecture.md. Each rule keeps one row
    # from the rows below it.
    depguard:
      rules:
        below-cli:
          files: ["**/internal/{picker,mcp,report,app,queue,task,merge,setup,gh,agent,check,session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/cli
        below-picker:
          files: ["**/internal/{app,queue,task,merge,setup,gh,agent,check,session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/picker
            - pkg: github.com/belay-cli/belay/internal/mcp
            - pkg: github.com/belay-cli/belay/internal/report
        below-app:
          files: ["**/internal/{queue,task,merge,setup,gh,agent,check,session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/app
        below-queue:
          files: ["**/internal/{task,merge,setup,gh,agent,check,session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/queue
        below-task:
          files: ["**/internal/{merge,setup,gh,agent,check,session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/task
        below-merge:
          files: ["**/internal/{gh,agent,check,session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/merge
            - pkg: github.com/belay-cli/belay/internal/setup
        below-gh:
          files: ["**/internal/{session,job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/gh
            - pkg: github.com/belay-cli/belay/internal/agent
            - pkg: github.com/belay-cli/belay/internal/check
        below-session:
          files: ["**/internal/{job,notify,git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/session
        below-job:
          files: ["**/internal/{git,term,proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/job
            - pkg: github.com/belay-cli/belay/internal/notify
        below-git:
          files: ["**/internal/{proc,config,store,disk,fault,text}/**", "**/keeper/*.go"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/git
            - pkg: github.com/belay-cli/belay/internal/term
        below-keeper:
          files: ["**/internal/{proc,config,store,disk,fault,text}/**"]
          deny:
            - pkg: github.com/belay-cli/belay/keeper
        below-proc:
          files: ["**/internal/{store,disk,fault,text}/**"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/proc
            - pkg: github.com/belay-cli/belay/internal/config
        below-store:
          files: ["**/internal/{fault,text}/**"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/store
            - pkg: github.com/belay-cli/belay/internal/disk
        below-fault:
          files: ["**/internal/text/**"]
          deny:
            - pkg: github.com/belay-cli/belay/internal/fault
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: (^e2e/|_test\.go$|^tools/)
        linters: [forbidigo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable:
    - gofmt
