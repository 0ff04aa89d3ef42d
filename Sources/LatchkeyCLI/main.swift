import LatchkeyCommands

await CommandLineTool.main()
