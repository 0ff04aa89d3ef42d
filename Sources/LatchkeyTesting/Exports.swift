@_exported import LatchkeyKit
