#if canImport(Glibc)
    import Glibc
#else
    import Darwin
#endif

/// A value behind a mutex, which copies of this share. The standard library's `Mutex` needs iOS 18, and the SDK
/// supports iOS 16.
@usableFromInline package struct Locked<Value>: @unchecked Sendable {
    /// The value and the mutex are one block of the heap.
    @usableFromInline final class Storage: ManagedBuffer<Value, pthread_mutex_t> {
        @inlinable deinit { _ = withUnsafeMutablePointerToElements(pthread_mutex_destroy) }
    }

    @usableFromInline let storage: ManagedBuffer<Value, pthread_mutex_t>

    @inlinable package init(_ value: Value) {
        storage = Storage.create(minimumCapacity: 1) { _ in value }
        _ = storage.withUnsafeMutablePointerToElements { pthread_mutex_init($0, nil) }
    }

    @inlinable package func withLock<Result>(_ body: (inout Value) throws -> Result) rethrows -> Result {
        try storage.withUnsafeMutablePointers { value, mutex in
            pthread_mutex_lock(mutex)
            defer { pthread_mutex_unlock(mutex) }
            return try body(&value.pointee)
        }
    }
}
