import TestSupport
import Testing

extension Trait where Self == ConditionTrait {
    package static var needsVectors: Self {
        .enabled(if: Vectors.arePresent, "it needs other people's test data, in the folder that LATCHKEY_VECTORS names")
    }
}
