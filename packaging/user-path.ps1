# Adds a folder to the user's PATH, or removes it. The registry is edited directly, because
# [Environment]::SetEnvironmentVariable would expand the %VARIABLES% in the other entries for good.
param([ValidateSet('add', 'remove')] [string] $Action, [string] $Folder)
$ErrorActionPreference = 'Stop'

$key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
$path = $key.GetValue('Path', '', [Microsoft.Win32.RegistryValueOptions]::DoNotExpandEnvironmentNames)
$entries = @($path -split ';' | Where-Object { $_ -and $_.TrimEnd('\') -ne $Folder })
if ($Action -eq 'add') { $entries += $Folder }
$key.SetValue('Path', ($entries -join ';'), [Microsoft.Win32.RegistryValueKind]::ExpandString)
