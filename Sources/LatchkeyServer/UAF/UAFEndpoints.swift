struct UAFEndpoints: Flow {
    let services: Services

    var routes: [Route] { [] }
}
