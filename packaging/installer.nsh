; What the Windows installer does for the command line, `belay.exe`.

!define BELAY_PATH_SCRIPT "${__FILEDIR__}\user-path.ps1"

; Puts the install folder on the user's PATH, so that `belay` works in a terminal, or takes it off again.
; PowerShell does the edit, since NSIS would cut a long PATH short.
!macro BELAY_EDIT_PATH ACTION
  InitPluginsDir
  File "/oname=$PLUGINSDIR\user-path.ps1" "${BELAY_PATH_SCRIPT}"
  nsExec::ExecToLog 'powershell -NoProfile -ExecutionPolicy Bypass -File "$PLUGINSDIR\user-path.ps1" ${ACTION} "$INSTDIR"'
  Pop $0
  ; WM_SETTINGCHANGE to every window, so that new terminals see it without a new login.
  SendMessage 0xFFFF 0x001A 0 "STR:Environment" /TIMEOUT=2000
!macroend

; Assistants keep `belay stdio` running, and Windows neither overwrites nor deletes a program that runs. It does rename
; one. So the running file moves aside, where it goes on working, and a copy that nothing runs takes its place: the
; person may still cancel. The next install removes what is no longer running.
!macro BELAY_FREE_PROGRAM
  RMDir /r "$INSTDIR\belay-replaced"
  ${If} ${FileExists} "$INSTDIR\belay.exe"
    Push $0
    CreateDirectory "$INSTDIR\belay-replaced"
    GetTempFileName $0 "$INSTDIR\belay-replaced"
    Delete $0
    Rename "$INSTDIR\belay.exe" $0
    CopyFiles /SILENT $0 "$INSTDIR\belay.exe"
    Pop $0
  ${EndIf}
!macroend

!macro NSIS_HOOK_PREINSTALL
  !insertmacro BELAY_FREE_PROGRAM
!macroend

!macro NSIS_HOOK_POSTINSTALL
  RMDir /r "$INSTDIR\belay-replaced"
  !insertmacro BELAY_EDIT_PATH add
!macroend

!macro NSIS_HOOK_PREUNINSTALL
  !insertmacro BELAY_FREE_PROGRAM
  !insertmacro BELAY_EDIT_PATH remove
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  RMDir /r "$INSTDIR\belay-replaced"
  RMDir "$INSTDIR"
!macroend
