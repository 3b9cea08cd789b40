# belay's shell integration, for PowerShell. A program cannot move the shell
# that started it, so this function does.
function global:belay {
    $program = Get-Command belay -CommandType Application | Select-Object -First 1
    $verb = ''
    for ($i = 0; $i -lt $args.Count -and -not $verb; $i++) {
        if ($args[$i] -cin '-C', '--directory') { $i++ }
        elseif ("$($args[$i])" -notlike '-*') { $verb = "$($args[$i])" }
    }
    if ($verb -cne 'cd') {
        if ($MyInvocation.ExpectingInput) { $input | & $program @args } else { & $program @args }
        return
    }

    $encoding = [Console]::OutputEncoding
    try {
        # An empty value would remove the variable.
        $env:BELAY_CD_FROM = if ($global:BelayPrevious) { $global:BelayPrevious } else { '-' }
        [Console]::OutputEncoding = [Text.UTF8Encoding]::new($false)
        $answer = & $program @args
    } finally {
        $env:BELAY_CD_FROM = $null
        [Console]::OutputEncoding = $encoding
    }
    if ("$answer" -clike 'cd:*') {
        $global:BelayPrevious = $PWD.ProviderPath
        Set-Location -LiteralPath "$answer".Substring(3)
    } else {
        $answer
    }
}
