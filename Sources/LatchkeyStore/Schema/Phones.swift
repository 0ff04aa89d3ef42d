extension Migrations {
    static func phones(_ dialect: Dialect) -> [SQL] { [] }
}
