extension Migrations {
    static func devices(_ dialect: Dialect) -> [SQL] { [] }
}
