# Runs the job in this folder on Windows. `.\run.ps1 --help` lists the options.
# It works in Windows PowerShell 5.1 and in PowerShell 7, and changes no setting of the machine.
Set-StrictMode -Version 2

function Test-Program($Name) {
    [bool](Get-Command $Name -CommandType Application -ErrorAction Ignore)
}

# The driver needs any Python from 3.9 on; it finds the job's own Python by itself.
function Find-Python {
    foreach ($name in 'python', 'python3', 'py') {
        # The first may be the Microsoft Store's advertisement.
        foreach ($python in @(Get-Command $name -CommandType Application -ErrorAction Ignore)) {
            & $python.Path -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>&1 | Out-Null
            if ($LASTEXITCODE -eq 0) { return $python.Path }
        }
    }
}

# Visual Studio 2022 goes first, because most CUDA versions refuse a later one.
function Find-VisualStudio {
    $vswhere = "${env:ProgramFiles(x86)}/Microsoft Visual Studio/Installer/vswhere.exe"
    if (-not (Test-Program $vswhere)) { $vswhere = 'vswhere' }
    if (-not (Test-Program $vswhere)) { return }
    foreach ($versions in '[17,18)', '[16,)') {
        $folder = & $vswhere -latest -products '*' -version $versions -utf8 `
            -requires Microsoft.VisualStudio.Component.VC.Tools.x86.x64 -property installationPath
        if ($folder) { return $folder }
    }
}

# Without a compiler this does nothing: not every use needs one, and the driver names what it lacks.
function Enter-Msvc {
    if ($env:VSCMD_ARG_TGT_ARCH -eq 'x64' -and (Test-Program 'cl')) { return }
    $folder = Find-VisualStudio
    if (-not $folder) { return }
    # In a variable, because each PowerShell hands quotes to cmd in its own way.
    $env:FAWHEEL_VCVARS = "`"$folder\VC\Auxiliary\Build\vcvars64.bat`""
    $env:VSCMD_SKIP_SENDTELEMETRY = '1'
    foreach ($line in & $env:ComSpec /d /c 'call %FAWHEEL_VCVARS% >nul && set') {
        if ($line -match '^([^=]+)=(.*)$') {
            [Environment]::SetEnvironmentVariable($Matches[1], $Matches[2])
        }
    }
}

# The driver's own files need no such setting, but torch's may when uv unpacks them.
function Test-LongPath {
    $key = 'HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem'
    $setting = Get-ItemProperty $key LongPathsEnabled -ErrorAction Ignore
    if ($setting -and $setting.LongPathsEnabled -eq 0) {
        [Console]::Error.WriteLine('warning: long paths are off; if a file is not found, give ' +
            "--cache a short folder, or set LongPathsEnabled to 1 in $key")
    }
}

# Before version 7.3, a final backslash would escape the quote that PowerShell puts after it.
function Protect-Argument([string]$Word) {
    if ($PSVersionTable.PSVersion -ge [version]'7.3') { return $Word }
    $Word -replace '(\s.*?)(\\+)$', '$1$2$2'
}

function Set-Encoding($Encoding) {
    try { [Console]::OutputEncoding = $Encoding } catch [IO.IOException] { } # No console.
}

$ErrorActionPreference = 'Continue' # Under Stop, a line on a program's stderr would end the job.
$variables = [Environment]::GetEnvironmentVariables()
$encoding = [Console]::OutputEncoding
try {
    Set-Encoding (New-Object Text.UTF8Encoding $false)
    $python = Find-Python
    if (-not $python) {
        [Console]::Error.WriteLine('error: the driver needs Python 3.9 or later on PATH; ' +
            'install it in the image or machine')
        exit 1
    }
    Enter-Msvc
    Test-LongPath
    $env:PYTHONUTF8 = '1'
    $start = 'import runpy, sys; sys.path[0] = sys.argv.pop(1); ' +
        "runpy.run_module('driver', run_name='__main__')"
    $words = @(@($PSScriptRoot) + $args | ForEach-Object { Protect-Argument $_ })
    & $python -B -c $start @words
    exit $LASTEXITCODE
} finally {
    # A script shares these with the shell that called it.
    Set-Encoding $encoding
    foreach ($name in @([Environment]::GetEnvironmentVariables().Keys)) {
        if (-not $variables.Contains($name)) { Remove-Item -LiteralPath "Env:$name" }
    }
    foreach ($name in $variables.Keys) {
        if ($variables[$name]) { [Environment]::SetEnvironmentVariable($name, $variables[$name]) }
    }
}
