// Every server test speaks of these.
@_exported import LatchkeyCore
@_exported import TestTraits
