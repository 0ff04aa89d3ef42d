extension Migrations {
    static func roles(_ dialect: Dialect) -> [SQL] { [] }
}
