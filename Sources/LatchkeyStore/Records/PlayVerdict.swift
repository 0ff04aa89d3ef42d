import LatchkeyCoding

/// What Google Play last said of a device. It is kept so that Google need not be asked at each key binding.
package struct PlayVerdict: Sendable, Equatable {
    package let time: Int64
    package let isAppEvaluated: Bool
    package let deviceLabels: [String]
    package let isLicensed: Bool
    package let appVersion: Int64?

    package init(time: Int64, isAppEvaluated: Bool, deviceLabels: [String], isLicensed: Bool, appVersion: Int64?) {
        self.time = time
        self.isAppEvaluated = isAppEvaluated
        self.deviceLabels = deviceLabels
        self.isLicensed = isLicensed
        self.appVersion = appVersion
    }
}

extension PlayVerdict {
    init(json: JSON.Object) throws {
        time = try json.require("time", .integer)
        isAppEvaluated = try json.require("app_evaluated", .bool)
        deviceLabels = try json.require("device_labels", .strings)
        isLicensed = try json.require("licensed", .bool)
        appVersion = try json.optional("app_version", .integer)
    }

    var object: JSON.Object {
        JSON.Object([
            "time": time, "app_evaluated": isAppEvaluated, "device_labels": deviceLabels, "licensed": isLicensed,
            "app_version": appVersion,
        ])
    }
}
