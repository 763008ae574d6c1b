# Prepares an AWS CodeBuild machine as a runner for .github/workflows/windows.yml.
# The runner itself takes the build phase, so there is none here.
version: 0.2

env:
  shell: powershell.exe

phases:
  install:
    commands:
      - >-
        choco upgrade --yes --no-progress visualstudio2022buildtools --package-parameters
        "--add Microsoft.VisualStudio.Component.VC.Tools.x86.x64
        --add Microsoft.VisualStudio.Component.Windows11SDK.22621";
        if ($LASTEXITCODE -eq 3010) { cmd /c exit 0 } # It asks for a restart, and needs none.
      - >-
        Set-ItemProperty HKLM:\SYSTEM\CurrentControlSet\Control\FileSystem LongPathsEnabled 1
      # CodeBuild's Windows images have both.
      - python --version
      - git --version
