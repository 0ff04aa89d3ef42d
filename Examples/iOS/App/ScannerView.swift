import SwiftUI
import Vision
import VisionKit

/// Hands over the first QR code that the camera sees.
struct ScannerView: UIViewControllerRepresentable {
    @MainActor
    final class Coordinator: DataScannerViewControllerDelegate {
        var onScan: ((String) -> Void)?

        func dataScanner(
            _ scanner: DataScannerViewController, didAdd added: [RecognizedItem], allItems: [RecognizedItem]
        ) {
            for case .barcode(let code) in added {
                if let payload = code.payloadStringValue { onScan.take()?(payload) }
            }
        }
    }

    static var isSupported: Bool { DataScannerViewController.isSupported }

    let onScan: (String) -> Void

    func makeCoordinator() -> Coordinator { Coordinator() }

    func makeUIViewController(context: Context) -> DataScannerViewController {
        let scanner = DataScannerViewController(recognizedDataTypes: [.barcode(symbologies: [.qr])])
        context.coordinator.onScan = onScan
        scanner.delegate = context.coordinator
        return scanner
    }

    func updateUIViewController(_ scanner: DataScannerViewController, context: Context) {
        if !scanner.isScanning { try? scanner.startScanning() }
    }
}
