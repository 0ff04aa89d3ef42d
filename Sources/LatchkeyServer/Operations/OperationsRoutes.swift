struct OperationsRoutes: Flow {
    let services: Services

    var routes: [Route] { [] }
}
