extension Sequence {
    /// The first result that is not nil. `lazy.compactMap(transform).first` would work it out twice.
    package func firstResult<Result>(of transform: (Element) -> Result?) -> Result? {
        for element in self {
            if let result = transform(element) { return result }
        }
        return nil
    }
}
