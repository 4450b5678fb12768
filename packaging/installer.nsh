; Puts the install folder on the user's PATH, so that `belay` works in a terminal, and takes it off again.
; PowerShell does the edit, since NSIS would cut a long PATH short.

!define BELAY_PATH_SCRIPT "${__FILEDIR__}\user-path.ps1"

!macro BELAY_EDIT_PATH ACTION
  InitPluginsDir
  File "/oname=$PLUGINSDIR\user-path.ps1" "${BELAY_PATH_SCRIPT}"
  nsExec::ExecToLog 'powershell -NoProfile -ExecutionPolicy Bypass -File "$PLUGINSDIR\user-path.ps1" ${ACTION} "$INSTDIR"'
  Pop $0
  ; WM_SETTINGCHANGE to every window, so that new terminals see it without a new login.
  SendMessage 0xFFFF 0x001A 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro NSIS_HOOK_POSTINSTALL
  !insertmacro BELAY_EDIT_PATH add
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  !insertmacro BELAY_EDIT_PATH remove
!macroend
